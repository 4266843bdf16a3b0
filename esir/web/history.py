"""The routes that show and erase what personalisation has recorded."""

from dataclasses import asdict

from fastapi import APIRouter
from pydantic import BaseModel

from esir.web import cards
from esir.web.desk import Json, TheDesk

router = APIRouter(prefix="/history")
_SHOWN = 200


class Person(BaseModel):
    """Whose history is meant."""

    user: str


@router.get("")
def history(desk: TheDesk, user: str) -> list[Json]:
    """What is recorded of a user, newest first."""
    entries = desk.index.history(user)[:_SHOWN]
    names = cards.names_of(desk.index, [entry.document for entry in entries if entry.document])
    return [{**asdict(entry), "document": entry.document and names[entry.document]} for entry in entries]


@router.post("/erase")
def erase(desk: TheDesk, person: Person) -> Json:
    """Erase a user's history. Their reviews stay."""
    return {"erased": desk.index.clear_history(person.user)}
