from django.apps import AppConfig


class EvidenceConfig(AppConfig):
    name = "evidence"

    def ready(self) -> None:
        from deliberation.claims import kinds
        from deliberation.claims.citations import CITABLE
        from deliberation.models import Contribution
        from evidence.kinds.classification import CLASSIFICATION
        from evidence.kinds.facts import FACT
        from evidence.kinds.relations import RELATION, SUBJECT_MERGE
        from evidence.models import Assessment, Experience
        from testgraph.kernel.models import LedgerEntry

        kinds.register(CLASSIFICATION, FACT, RELATION, SUBJECT_MERGE)
        CITABLE.update(
            exp=(Experience, lambda experience: None if experience.deleted else experience.current.text),
            asm=(Assessment, lambda assessment: None if assessment.experience.deleted else assessment.text or None),
            ctb=(Contribution, lambda contribution: contribution.text),
            rcp=(LedgerEntry, lambda entry: ""),
        )
