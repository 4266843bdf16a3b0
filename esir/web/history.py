"""The routes that show and erase what personalisation has recorded."""

from dataclasses import asdict

from fastapi import APIRouter

from esir.web import cards
from esir.web.requests import Json, RequestModel
from esir.web.state import State

router = APIRouter(prefix="/history")
_SHOWN = 200


class HistoryOwner(RequestModel):
    """Whose history is meant."""

    user: str


@router.get("")
def history(state: State, user: str) -> list[Json]:
    """What is recorded of a user, newest first."""
    entries = state.index.history(user)[:_SHOWN]
    names = cards.names_of(state.index, [entry.document for entry in entries if entry.document])
    return [{**asdict(entry), "document": entry.document and names[entry.document]} for entry in entries]


@router.post("/erase")
def erase(state: State, person: HistoryOwner) -> Json:
    """Erase a user's history. Their reviews stay."""
    return {"erased": state.index.clear_history(person.user)}
