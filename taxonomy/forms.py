from django import forms

from accounts.form_base import PageForm


class FindTypeForm(PageForm):
    q = forms.CharField(label="Find a type", required=False, widget=forms.SearchInput)
