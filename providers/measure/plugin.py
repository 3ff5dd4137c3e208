"""Runs one provider, and asks it what Terraform would ask.

Terraform itself validates before it plans, and takes seconds to start. Asking the provider directly
takes milliseconds, and plans one argument alone even where validation demands others.
"""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
import msgpack

messages = grpc.protos("measure/plugin.proto")

UNKNOWN = msgpack.ExtType(0, b"\0")
# The public constant by which a provider knows that it was started as a plugin.
HANDSHAKE = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5,6",
}
METHODS = {
    "5": {"configure": "Configure", "validate": "ValidateResourceTypeConfig"},
    "6": {"configure": "ConfigureProvider", "validate": "ValidateResourceConfig"},
}
ERROR = 1


class NoAnswerError(Exception):
    """The provider crashed, or waited for a network that is not there."""


@dataclass
class Complaint:
    """An error from validation. The path has names only, and may end early at a set."""

    path: str
    text: str


@dataclass
class Plan:
    """A planned object, and the paths whose change replaces the prior one."""

    value: dict[str, Any]
    replace: list[str]
    legacy: bool


def pack(value: object) -> Any:
    return messages.Value(msgpack=msgpack.packb(value))


def unpack(value: Any) -> Any:
    return msgpack.unpackb(value.msgpack, ext_hook=lambda *_: UNKNOWN, unicode_errors="replace")


def dotted(path: Any) -> str:
    return ".".join(step.attribute for step in path.steps if step.attribute)


def complaints(answer: Any) -> list[Complaint]:
    errors = [item for item in answer.diagnostics if item.severity == ERROR]
    return [Complaint(dotted(item.path), f"{item.summary}\n{item.detail}") for item in errors]


class Plugin:
    """A provider's process, which is started again after a crash. With no `config` it is never configured."""

    def __init__(self, program: Path, environment: dict[str, str], config: object) -> None:
        self.program, self.environment, self.config = program, environment | HANDSHAKE, config
        self.timeout = 3.0
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            ["unshare", "--net", self.program],
            env=self.environment,
            cwd=self.environment["HOME"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        assert self.process.stdout
        _, self.protocol, _, socket, *_ = self.process.stdout.readline().split("|")
        self.channel = grpc.insecure_channel(f"unix:{socket}", [("grpc.max_receive_message_length", -1)])
        if self.config is not None:
            request = messages.Request(subject="1.15.5", config=pack(self.config))
            answer = self.method("configure")(request.SerializeToString(), timeout=120)
            if errors := complaints(messages.Verdict.FromString(answer)):
                raise SystemExit(f"{self.program.name} cannot be configured: {errors[0].text}")

    def stop(self) -> None:
        self.channel.close()
        self.process.kill()
        self.process.wait()

    def method(self, name: str) -> Any:
        name = METHODS[self.protocol].get(name, name)
        return self.channel.unary_unary(f"/tfplugin{self.protocol}.Provider/{name}")

    def call(self, name: str, request: Any, answer: Any) -> Any:
        try:
            return answer.FromString(self.method(name)(request.SerializeToString(), timeout=self.timeout))
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                self.stop()
                self.start()
            raise NoAnswerError from error

    def validate(self, kind: str, config: object) -> list[Complaint]:
        return complaints(self.call("validate", messages.Request(subject=kind, config=pack(config)), messages.Verdict))

    def plan(self, kind: str, config: object, prior: object, proposed: object) -> Plan | None:
        request = messages.PlanRequest(subject=kind, prior=pack(prior), proposed=pack(proposed), config=pack(config))
        answer = self.call("PlanResourceChange", request, messages.Plan)
        if complaints(answer) or not answer.planned.msgpack:
            return None
        return Plan(unpack(answer.planned), [dotted(path) for path in answer.replace], answer.legacy)

    def read(self, kind: str, config: object) -> dict[str, Any] | None:
        answer = self.call("ReadDataSource", messages.Request(subject=kind, config=pack(config)), messages.Reading)
        return None if complaints(answer) else dict(unpack(answer.state))
