"""Finds the installed providers, and starts them so that they call nothing."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .plugin import Plugin
from .schema import BLOCK, Flat, Json, tree

# Made up, and distinct enough to be recognised in a plan.
DEFAULT_TAGS = {"probe_default": "d"}
SETTINGS: dict[str, Flat] = {
    "aws": {
        "region": "eu-west-3",
        "access_key": "made-up",
        "secret_key": "made-up",
        "max_retries": 1,
        "skip_credentials_validation": True,
        "skip_metadata_api_check": "true",
        "skip_region_validation": True,
        "skip_requesting_account_id": True,
        "default_tags": BLOCK,
        "default_tags.tags": DEFAULT_TAGS,
    },
    "google": {
        "project": "probe-project",
        "region": "europe-west9",
        "zone": "europe-west9-b",
        "universe_domain": "example.invalid",
        "default_labels": DEFAULT_TAGS,
    },
}
# These need a server to be configured. Most of their types plan without that, and the rest stay unmeasured.
UNCONFIGURED = ("azuread", "azurerm", "kubernetes", "vault")


@dataclass
class Provider:
    """One provider of a filesystem mirror: HOST/NAMESPACE/NAME/VERSION/OS_ARCH/PROGRAM."""

    program: Path
    # Where its raw results are kept, and where it runs.
    folder: Path

    @property
    def name(self) -> str:
        return self.program.parts[-4]

    @property
    def source(self) -> str:
        return "/".join(self.program.parts[-5:-3])

    @property
    def version(self) -> str:
        return self.program.parts[-3]

    def environment(self) -> dict[str, str]:
        return {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.folder),
            "TF_CLI_CONFIG_FILE": str(self.folder / "terraformrc"),
            "CHECKPOINT_DISABLE": "1",
            "GOGC": "400",
            "TF_LOG_SDK": "off",
            "TF_LOG_PROVIDER": "off",
            "AWS_EC2_METADATA_DISABLED": "true",
            "GOOGLE_APPLICATION_CREDENTIALS": str(self.folder / "google.json"),
        }

    def schema(self) -> Json:
        path = self.folder / "schema.json"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            override = f'dev_overrides {{\n"{self.source}" = "{self.program.parent}"\n}}'
            (self.folder / "terraformrc").write_text(f"provider_installation {{\n{override}\n}}\n")
            required = {"terraform": {"required_providers": {self.name: {"source": self.source}}}}
            (self.folder / "main.tf.json").write_text(json.dumps(required))
            command = ["unshare", "--net", shutil.which("terraform") or "terraform", "providers", "schema", "-json"]
            path.write_bytes(subprocess.check_output(command, cwd=self.folder, env=self.environment()))
        return dict(next(iter(json.loads(path.read_bytes())["provider_schemas"].values())))

    def start(self, schema: Json, settings: Flat | None = None) -> Plugin:
        if self.name == "google":
            key = subprocess.check_output(["openssl", "genrsa", "2048"], text=True)
            account = {"type": "service_account", "client_email": "nobody@example.invalid", "private_key": key}
            (self.folder / "google.json").write_text(json.dumps(account | {"universe_domain": "example.invalid"}))
        config = tree(schema["provider"]["block"]).encode(SETTINGS.get(self.name, {}) | (settings or {}))
        return Plugin(self.program, self.environment(), None if self.name in UNCONFIGURED else config)


def installed(plugins: Path, raw: Path) -> list[Provider]:
    programs = sorted(plugins.resolve().glob("*/*/*/*/*/terraform-provider-*"))
    return [Provider(program, raw.resolve() / "-".join(program.parts[-4:-2])) for program in programs]
