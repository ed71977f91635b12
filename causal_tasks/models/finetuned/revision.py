"""Which weights the `finetuned` model starts from."""

from causal_tasks.study import Study
from causal_tasks.text.pretrained import locate


def revision(study: Study) -> str:
    return locate(study.tuning.base)[1]
