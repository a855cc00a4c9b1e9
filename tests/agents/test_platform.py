"""Agents share nothing, and Mesa holds and activates them."""

import pytest
from helpers import EXAMPLE, log_of
from mesa.agent import AgentSet
from tourtrust.agents import TrustAgent
from tourtrust.common.saving import pack, unpack
from tourtrust.methods import METHODS
from tourtrust.scenarios import InputError, Simulation
from tourtrust.storage.arrays import from_json, to_json


def a_busy_day(transport):
    with Simulation() as sim:
        sim.system.platform.transport = transport
        sim.import_ratings(EXAMPLE / "ratings.csv")
        sim.join("newcomer", budget=5)
        sim.rate("newcomer", "hotel", "h1", 4, "weather=rain")
        sim.distrust("ana", "ben")
        answers = [sim.recommend("ana", "restaurant", method=name) for name in METHODS]
        sim.delay(1.5, sender="trust@*", times=2)
        sim.drop(sender="remote@*", times=1)
        answers.append(sim.recommend("newcomer", "hotel", method="tdcdcars"))
        sim.leave("eli", forget=True)
        sim.rate("ben", "hotel", "h2", 1)
        sim.advance(days=2)
        answers += [sim.recommend("newcomer", "hotel", method=name) for name in METHODS]
        return log_of(sim), [answer.to_dict() for answer in answers]


def test_a_run_in_which_every_message_travels_as_bytes_has_the_same_log():
    wire = []

    def as_bytes(message):
        wire.append(to_json(pack(message)).encode())
        return unpack(from_json(wire[-1].decode()))

    log, answers = a_busy_day(as_bytes)
    assert (log, answers) == a_busy_day(None)
    assert len(wire) > len(log) > 500  # the repositories' notices travel too


def test_an_idle_container_has_nothing_to_do(sim):
    delivered = sim.system.platform.delivered
    for container in sim.system.platform.containers.values():
        container.step()
        assert not container.with_mail
    assert sim.system.platform.delivered == delivered


def test_mesas_registry_is_who_is_on_the_platform(sim):
    hotel = sim.agent("trust@hotel").model
    (trust,) = hotel.agents_by_type[TrustAgent]
    assert sorted(hotel.agents.get("name"))[-1] == trust.name == "trust@hotel"
    trust.remove()
    assert "trust@hotel" not in sim.agent("directory").find("trust")
    with pytest.raises(InputError, match="trust@hotel"):
        sim.agent("trust@hotel")


def test_agents_are_activated_through_an_agent_set(sim, monkeypatch):
    activated, kind = [], type(sim.agent("directory").model.with_mail)
    assert issubclass(kind, AgentSet)
    do = kind.do
    monkeypatch.setattr(kind, "do", lambda self, name: (activated.extend(self), do(self, name)))
    answer = sim.recommend("ana", "hotel")
    receivers = sim.messages(conversation=answer.conversation)["receiver"].tolist()
    assert [agent.name for agent in activated] == receivers
