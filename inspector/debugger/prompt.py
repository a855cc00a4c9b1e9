"""The debugger's commands, with pdb's habits."""

from functools import partial
from typing import Any

import pandas as pd
from rich.pretty import Pretty
from rich.text import Text

from ...agents.platform.message import Delivery
from ...agents.sniffer import log_row
from ...common.addresses import role_of
from ...common.errors import InputError, refuse_unknown, unknown
from ...domains.context import WISHES
from ..explain import explanation_table
from ..log.sequence import Diagram
from ..log.views import content_text, one_line
from ..text import answer_table, frame_table, lines, safe, split_words, table
from . import points
from .literals import vocabulary, written
from .shell import Shell
from .stepping import Stop

_QUERY_OPTIONS = "n", "aim", "near", "within_km", "at", "budget", "tags", *WISHES


def _words(text: str, least: int, most: int, usage: str) -> list[str]:
    words = split_words(text)
    if not least <= len(words) <= most:
        raise InputError(f"Usage: {usage}")
    return words


def _number(text: str, default: int | None = None) -> int:
    if not text.isdecimal() and (text or default is None):
        raise InputError(f"That takes a whole number, not {text!r}.")
    return int(text or default or 0)


def _assignments(words: list[str]) -> dict[str, Any]:
    return {word.partition("=")[0]: word.partition("=")[2] for word in words}


class Prompt(Shell):
    def do_quit(self, _: str) -> bool:
        """q(uit)
        Leave. The recorded run is as it was."""
        return True

    def do_step(self, text: str) -> Stop:
        """s(tep) [N]
        Deliver the message in hand, or N messages."""
        return self.debugger.step(_number(text, 1))

    def do_next(self, _: str) -> None:
        """n(ext)
        Go to this conversation's last message, and show its list."""
        self._show(stop := self.debugger.next())
        if stop.row and stop.row.kind == "Recommended":
            self.do_answer("")

    def do_continue(self, _: str) -> Stop:
        """c(ontinue)
        Go to the next breakpoint or watchpoint."""
        return self.debugger.continue_()

    def do_back(self, text: str) -> Stop:
        """back [N]
        Take back one message, or N."""
        return self.debugger.back(_number(text, 1))

    def do_reverse_continue(self, _: str) -> Stop:
        """reverse-continue, rc
        Go back to the last breakpoint or watchpoint."""
        return self.debugger.reverse_continue()

    def do_goto(self, text: str) -> Stop:
        """goto N, goto #N
        Go to a message, or to the start of a conversation."""
        number = _number(text.removeprefix("#"))
        return self.debugger.goto(self.debugger.first_of(number) if text[0] == "#" else number)

    def do_break(self, text: str) -> None:
        """b(reak) [WHAT ...] [if CONDITION]
        Stop at matching messages. Alone, list the points.

        WHAT is an agent (trust@*), a performative, a kind of content, a sub-domain or a user, or
        says which, as in sender=trust@hotel. The condition is Python over the content's fields:
        break Trusted user=ana if 'chen' in propagated
        break Rated if rating <= 2"""
        if not text:
            rows = [(n, type(p).__name__.lower(), p.text) for n, p in self.debugger.points.items()]
            return self.print(table(["", "kind", "where"], rows) if rows else "No points yet.")
        what, _, condition = f" {text}".partition(" if ")
        filters = dict(map(self._filter, _words(what, 0, 20, "break WHAT if CONDITION")))
        point = self.debugger.break_on(condition or None, **filters)
        return self.print(Text(f"Breakpoint {point.number}: {safe(point.text)}"))

    def _filter(self, word: str) -> tuple[str, str]:
        name, equals, value = word.partition("=")
        if equals:
            return name, value
        if word in points.PERFORMATIVES or word in points.content_kinds():
            return "performative" if word in points.PERFORMATIVES else "kind", word
        if set(word) & set("*?"):
            return "agent", word
        agents, domains, users = self._names()
        roles = {role_of(agent) for agent in agents}
        for name, known in (("agent", agents), ("domain", domains), ("user", users)):
            if word in known:
                return name, word
        if word.removeprefix("user:") in users or word in roles:
            return "agent", word if word.startswith("user:") else f"{word}@*"
        known = [*agents, *domains, *users, *roles, *points.content_kinds(), *points.PERFORMATIVES]
        raise unknown("agent, kind, sub-domain or user", word, known)

    def do_watch(self, text: str) -> None:
        """watch trust|distrust A B DOMAIN, watch EXPRESSION
        Stop when trust changes, when distrust comes or goes, or a value changes.

        watch trust ana chen hotel
        watch agent('correlation@hotel').correlations.get('restaurant')"""
        kind, _, rest = text.partition(" ")
        if kind in ("trust", "distrust"):
            words = _words(rest, 3, 4, f"watch {kind} USER OTHER DOMAIN [METHOD]")
            point = getattr(self.debugger, f"watch_{kind}")(*words)
        else:
            point = self.debugger.watch(text)
        self.print(Text(safe(f"Watchpoint {point.number}: {point.text}, now {point.value}")))

    def do_clear(self, text: str) -> None:
        """cl(ear) [N]
        Remove one point, or all."""
        if not text:
            self.debugger.points.clear()
        elif not self.debugger.points.pop(_number(text), None):
            raise InputError(f"There is no point {text}.")

    def do_message(self, _: str) -> None:
        """m(essage)
        The content of the message in hand, in full."""
        self.print(content_text(self.debugger.content()))

    def do_list(self, _: str) -> None:
        """l(ist)
        This conversation so far, as a diagram."""
        self.print(Diagram(self.debugger.conversation()))

    def do_where(self, _: str) -> None:
        """w(here)
        The chain of causes of the message in hand."""
        self.print(Text(f"◆ {safe(self.debugger.event_behind())}", "yellow"))
        for depth, row in enumerate(self.debugger.chain()):
            self.print(Text("  " * depth + "└ ") + one_line(row))

    def do_queue(self, _: str) -> None:
        """queue
        The waiting messages, and the deadlines."""
        debugger = self.debugger
        for seq, message in enumerate(debugger.queue(), start=debugger.seq):
            self.print(
                one_line(log_row(Delivery(seq, 0, "delivered", message), debugger.sim.world.users))
            )
        platform = debugger.sim.system.platform
        told = partial(debugger.timeline.log.told, form="%H:%M:%S")
        for time, message in platform.delayed:
            held = f"Held until {told(time)}: {message.sender} → {message.receiver}"
            self.print(Text(safe(held), "dim"))
        for (name, conversation), time in platform.deadlines.items():
            silent = ", ".join(platform.agents[name].waiting[conversation].silent)
            self.print(Text(safe(f"{name} waits until {told(time)} for {silent}"), "dim"))

    def do_agent(self, text: str) -> None:
        """agent [NAME]
        An agent's state; by default the receiver's."""
        message = self.debugger.message
        (name,) = _words(text, 1, 1, "agent NAME") if text or not message else [message.receiver]
        state = self.debugger.state(name)
        state["waiting"] = {
            f"#{conversation}": {"for": replies["silent"], "heard": list(replies["received"])}
            for conversation, replies in state["waiting"].items()
        }
        self.print(Text(safe(name), "bold"), Pretty(state))

    def do_neighbourhood(self, text: str) -> None:
        """neighbourhood, hood [N]
        Each stage's weights so far, for the best N users."""
        frame, n = self.debugger.neighbourhood(), _number(text, 10)
        removed = frame[frame["removed"].notna()]
        shown = pd.concat([frame.drop(removed.index).head(n), removed.head(max(n // 3, 1))])
        counts = ", ".join(f"{name} {count:,}" for name, count in frame.count().items())
        if len(shown):
            self.print(frame_table(shown.rename(columns=lambda n: n.removeprefix("remote ")), 2))
        self.print(Text(safe(f"Users at each stage: {counts}.")))
        if waiting := frame.attrs["waiting"]:
            self.print(Text(safe(f"Not heard from: {', '.join(waiting)}."), "yellow"))

    def do_answer(self, _: str) -> None:
        """answer
        The list of the latest recommendation."""
        self.print(answer_table(self.debugger.answer()))

    def do_explain(self, text: str) -> None:
        """explain ITEM
        Why an item is or is not on that list."""
        self.print(explanation_table(self.debugger.explain(*_words(text, 1, 1, "explain ITEM"))))

    def do_pair(self, text: str) -> None:
        """pair USER OTHER DOMAIN [METHOD]
        The equations of the method in hand for two users, with the numbers filled in."""
        words = _words(text, 3, 4, "pair USER OTHER DOMAIN [METHOD]")
        self.print(Text(lines(self.debugger.pair(*words))))

    def do_p(self, text: str) -> None:
        """p EXPRESSION
        Evaluate Python over the content's fields, `sim` and `agent(name)`."""
        value = written(self.debugger.evaluate(text), self.debugger.sim.world.users)
        self.print(Text(lines(value)), soft_wrap=True)  # unbroken, so that it can be copied

    def do_pdb(self, _: str) -> Stop:
        """pdb
        Step into the handler that is about to run, in pdb.

        Nothing that you change there lasts. NUMBA_DISABLE_JIT=1 opens up the kernels too."""
        return self.debugger.pdb()

    def do_join(self, text: str) -> Stop:
        """join USER
        Add a new user, who can then ask and rate."""
        return self.debugger.join(*_words(text, 1, 1, "join USER"))

    def do_rate(self, text: str) -> Stop:
        """rate USER DOMAIN ITEM RATING|none
        Give or retract a rating, and restart this conversation."""
        user, domain, item, rating = _words(text, 4, 4, "rate USER DOMAIN ITEM RATING")
        return self.debugger.rate(user, domain, item, None if rating.lower() == "none" else rating)

    def do_visit(self, text: str) -> Stop:
        """visit USER DOMAIN ITEM
        Add a visit with no rating, and restart this conversation."""
        return self.debugger.visit(*_words(text, 3, 3, "visit USER DOMAIN ITEM"))

    def do_refresh(self, _: str) -> Stop:
        """refresh
        Bring the webs of trust up to date, and restart this conversation."""
        return self.debugger.refresh()

    def do_set(self, text: str) -> Stop:
        """set NAME=VALUE ...
        Change settings, and restart this conversation."""
        words = _words(text, 1, 20, "set NAME=VALUE")
        return self.debugger.configure(**_assignments(words))

    def do_drop(self, _: str) -> Stop:
        """drop
        Drop the message in hand."""
        return self.debugger.drop()

    def _built(self, expression: str, usage: str) -> Any:
        message = self.debugger.message
        names = points.variables(message, self.debugger.sim.world.users) | {"message": message}
        try:
            return eval(expression, names | vocabulary(message and message.content))
        except SyntaxError as error:
            raise InputError(f"That is not Python: {error.msg}. Usage: {usage}") from None
        except (NameError, TypeError) as error:
            raise InputError(f"{error}. Usage: {usage}") from None

    def do_alter(self, text: str) -> Stop:
        """alter FIELD=EXPRESSION, ...
        Change the content in hand. A field takes what `p FIELD` prints.

        alter propagated={'dev': 1.0}
        alter direct=direct | {'ben': 0.5}, propagated=NOBODY"""
        usage = "alter FIELD=EXPRESSION, ..."
        changes = self._built(f"dict({text})", usage)
        if not changes:
            raise InputError(f"Usage: {usage}")
        return self.debugger.alter(**changes)

    def do_inject(self, text: str) -> Stop:
        """inject PERFORMATIVE RECEIVER CONTENT
        Add a message to the queue.

        inject query local@hotel WhoIsSimilar('ana', 'cf')"""
        usage, words = "inject PERFORMATIVE RECEIVER CONTENT", text.split(maxsplit=2)
        if len(words) < 3:
            raise InputError(f"Usage: {usage}")
        return self.debugger.inject(words[1], self._built(words[2], usage), words[0])

    def do_ask(self, text: str) -> Stop:
        """ask USER DOMAIN [METHOD] [NAME=VALUE ...]
        Start a new query from here.

        ask ana hotel cf n=5 near=28.61,77.23 within_km=3
        The other names are aim, at, budget, tags, likes, avoids and only."""
        usage = "ask USER DOMAIN [METHOD] [NAME=VALUE ...]"
        user, domain, *rest = _words(text, 2, 20, usage)
        method = rest.pop(0) if rest and "=" not in rest[0] else None
        if not all("=" in word for word in rest):
            raise InputError(f"Usage: {usage}")
        options = _assignments(rest)
        refuse_unknown("option", options, _QUERY_OPTIONS)
        if "n" in options:
            options["n"] = _number(options["n"])
        return self.debugger.ask(user, domain, method=method, **options)

    def do_fork(self, _: str) -> Stop:
        """fork
        Leave the record here, and follow the present code."""
        return self.debugger.follow_code()

    def do_save(self, text: str) -> None:
        """save FILE
        Run the fork to its end into a new file, for `diff`."""
        (file,) = _words(text, 1, 1, "save FILE")
        self.debugger.save(file)
        self.print(Text(safe(f"Saved {file}.")))
