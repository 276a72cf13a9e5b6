"""The buttons of an approval."""

from bob.db.tables.acting import ApprovalState
from bob.operations import approvals
from bob.slack.visit import Screen, Visit, action

_TOO_LATE: dict[ApprovalState, str] = {
    "denied": "That was already denied. Ask me again if you want it after all.",
    "expired": "That waited more than 24 hours, so I didn't do it. Use Ask again.",
    "cancelled": "That job was cancelled, so I didn't do it. Ask me again.",
}


@action("approval.approve")
async def approve(visit: Visit, approval_id: str) -> Screen | None:
    return _told(await approvals.decide(visit.services, visit.viewer, int(approval_id), approves=True))


@action("approval.deny")
async def deny(visit: Visit, approval_id: str) -> Screen | None:
    return _told(await approvals.decide(visit.services, visit.viewer, int(approval_id), approves=False))


@action("approval.again")
async def ask_again(visit: Visit, approval_id: str) -> Screen | None:
    is_new = await approvals.ask_again(visit.services, visit.viewer, int(approval_id))
    return None if is_new else Screen.of("I've already started on that again.")


def _told(earlier: ApprovalState | None) -> Screen | None:
    return Screen.of(_TOO_LATE.get(earlier, "That was already approved. I do it only once.")) if earlier else None
