"""The operations that AIs and programs can call. MCP and REST both serve exactly this list."""

from deliberation import operations as deliberating
from evidence.causal import operations as causal
from evidence.operations import answering, claims, experiences, fields, relations, saving, sharing, work
from evidence.operations.changes import list_changes
from evidence.operations.fetch import fetch
from evidence.recall.operation import recall
from evidence.search.operation import search
from mcp_bridge.server_info import get_server_info
from taxonomy.operations import browsing, editing

OPERATIONS = [
    recall,
    search,
    fetch,
    saving.save_experience,
    experiences.correct_experience,
    experiences.delete_experience,
    sharing.share_experience,
    experiences.save_assessment,
    claims.resolve_subject,
    claims.classify_subject,
    claims.enrich_subject,
    relations.relate_subjects,
    causal.trace_graph,
    causal.check_plan,
    work.list_work,
    answering.answer_work,
    deliberating.take_stance,
    deliberating.create_deliberation,
    deliberating.submit_contribution,
    deliberating.record_resolution,
    list_changes,
    browsing.resolve_subject_type,
    browsing.list_root_subject_types,
    browsing.list_child_subject_types,
    browsing.get_subject_type_path,
    browsing.vocabulary_index,
    editing.resolve_subject_hierarchy,
    editing.set_type_relationship,
    fields.list_fields,
    fields.register_field,
    get_server_info,
]
