"""Packets that hand part of a contract to someone else. A packet can only narrow its parent."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from edikt_git.errors import REFUSED, USAGE, EdiktError, MalformedError
from edikt_git.model import Need
from edikt_git.policy.contract import ORIGIN, Contract
from edikt_git.policy.contract_file import Scope


class Packet(Struct, frozen=True, rename="camel"):
    contract_hash: str
    outcomes: Annotated[tuple[str, ...], Meta(min_length=1)]
    scope: Scope = Scope()
    capabilities: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()  # The evidence that is expected back.
    provisional: bool = True


def _whole(contract: Contract) -> Packet:
    outcomes = tuple(outcome.id for outcome in contract.file.contract.outcomes)
    return _packet(contract, outcomes, contract.file.contract.scope or Scope())


def _packet(contract: Contract, outcomes: tuple[str, ...], scope: Scope) -> Packet:
    """With the checks that serve those outcomes, and the checks that those depend on."""
    wanted = {
        id for outcome in contract.file.contract.outcomes if outcome.id in outcomes for id in outcome.checks
    }
    while more := {id for c in contract.file.checks if c.id in wanted for id in c.depends_on} - wanted:
        wanted |= more
    checks = [check for check in contract.file.checks if check.id in wanted and not contract.skipped(check)]
    capabilities = tuple(sorted({capability for check in checks for capability in check.capabilities}))
    return Packet(contract.hash, outcomes, scope, capabilities, tuple(check.id for check in checks))


def delegate(contract: Contract, parent: Packet | None, ids: str) -> Packet:
    parent = parent or _whole(contract)
    wanted = tuple(dict.fromkeys(ids.replace(",", " ").split()))
    if not wanted or not set(wanted) <= set(parent.outcomes):
        raise EdiktError(f"--delegate takes some of these outcomes: {', '.join(parent.outcomes)}", USAGE)
    return _packet(contract, wanted, parent.scope)


def accept(contract: Contract, given: Any, path: str) -> Packet:
    """A packet that was read from a file, if it asks no more than the contract does."""
    try:
        packet, parent = msgspec.convert(given, Packet), _whole(contract)
    except msgspec.ValidationError as error:
        raise MalformedError(path, 1, f"not a delegation packet: {error}") from None
    if packet.contract_hash != parent.contract_hash:
        raise EdiktError(f"{path} was made for another version of the contract; delegate again", REFUSED)
    narrowed = _packet(contract, packet.outcomes, packet.scope)
    for name, part, allowed in (
        ("outcomes", packet.outcomes, parent.outcomes),
        ("scope", packet.scope.in_scope, parent.scope.in_scope),
        ("scope", parent.scope.out_of_scope, packet.scope.out_of_scope),
        ("capabilities", packet.capabilities, narrowed.capabilities),
        ("checks", packet.checks, narrowed.checks),
    ):
        if not set(part) <= set(allowed):
            raise EdiktError(f"{path} widens the contract's {name}; a packet can only narrow it", REFUSED)
    return narrowed


def narrow(packet: Packet | None, needs: list[Need]) -> list[Need]:
    """The packet's checks. They get other definitions, so their results never count for the whole contract."""
    if not packet:
        return needs
    wanted = {f"{ORIGIN}:{id}" for id in packet.checks}
    part = [
        replace(n, check=replace(n.check, text=f"delegated {n.check.text}")) for n in needs if n.id in wanted
    ]
    return [need for need in needs if need.id == f"{ORIGIN}/plan"] + part
