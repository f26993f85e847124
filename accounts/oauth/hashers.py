from django.contrib.auth.hashers import PBKDF2PasswordHasher


class RandomSecretHasher(PBKDF2PasswordHasher):
    """For client secrets, which are long and random: stretching them would only slow every token request."""

    algorithm = "random_secret"
    iterations = 1
