"""Which of a file's GPU targets can be checked."""

from __future__ import annotations

from faultline_cuda.toolchain.steps import Step, Steps

# Earlier targets have no room for a table of bounds among a kernel's parameters.
FIRST_CHECKED = 70


def can_be_checked(step: Step) -> bool:
    return step.architecture >= FIRST_CHECKED


def too_old(plan: Steps) -> str:
    """As "sm_52, sm_61"."""
    old = {step.architecture for step in plan.steps if step.is_device and not can_be_checked(step)}
    return ", ".join(f"sm_{each}" for each in sorted(old))


def has_checked_target(plan: Steps) -> bool:
    return any(step.is_device and can_be_checked(step) for step in plan.steps)


def default_and_a_checked_one(plan: Steps) -> list[str]:
    """Options for a plan with nvcc's default target. A newer GPU then prefers the added PTX."""
    default = next(step.architecture for step in plan.steps if step.is_device)
    return [
        f"-gencode=arch=compute_{default},code=[sm_{default},compute_{default}]",
        f"-gencode=arch=compute_{FIRST_CHECKED},code=compute_{FIRST_CHECKED}",
    ]


def options_for_the_runtime(plan: Steps) -> list[str]:
    """Machine code for each of the plan's GPUs that can be checked, and PTX for any later one."""
    checked = list(filter(can_be_checked, plan.steps))
    lowest = min(step.architecture for step in checked if step.is_device)
    gpus = sorted({step.architecture for step in checked if step.target.startswith("sm_")})
    return [
        f"-gencode=arch=compute_{lowest},code=compute_{lowest}",
        *(f"-gencode=arch=compute_{gpu},code=sm_{gpu}" for gpu in gpus),
    ]
