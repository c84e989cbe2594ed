"""The settings of this layer, which follow their files while the host runs. Use `workspace.service(LiveSettings)`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from pando.backend.context.stored_commands import commands_asked
from pando.backend.context.trust import Trust
from pando.backend.model import limits
from pando.backend.model.refusal import Json, Refusal
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.settings import Section, read_section, user_settings_file
from pando.backend.workspace.view import WorkspaceReader
from pando.backend.workspace.workspace import Workspace

OWN_SERVER = "pando"
FALLBACK_SERVER = "global"

Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=3600)]
Stamp = tuple[int, int, int, int] | None


class CacheSettings(Section, frozen=True):
    max_bytes: Positive = limits.CACHED_ABOVE_BYTES
    max_lines: Positive = limits.CACHED_ABOVE_LINES
    capacity_bytes: Annotated[int, Meta(ge=1, le=1024 * limits.MIB)] = limits.RESPONSE_CACHE_BYTES


class SearchSettings(Section, frozen=True):
    workers: Annotated[int, Meta(ge=1, le=64)] = limits.SEARCH_WORKERS


class ProjectLuaSettings(Section, frozen=True):
    files: tuple[Annotated[str, Meta(pattern=r"^[^\x00]+\Z")], ...] = ()


class LuaSettings(ProjectLuaSettings, frozen=True):
    timeout_seconds: Seconds = limits.LUA_SECONDS
    memory_mib: Annotated[int, Meta(ge=1, le=4096)] = limits.LUA_MEMORY_MIB


class ServerSettings(Section, frozen=True, omit_defaults=True):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = msgspec.field(default_factory=dict)
    url: str = ""
    headers: dict[str, str] = msgspec.field(default_factory=dict)
    timeout_seconds: Seconds = limits.GATEWAY_SECONDS

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url) or (self.headers if self.command else self.args or self.env):
            raise ValueError("A server has either `command`, with `args` and `env`, or `url`, with `headers`")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise ValueError("`url` must begin with http:// or https://")

    @property
    def transport(self) -> str:
        return "stdio" if self.command else "http"


class GatewaySettings(Section, frozen=True):
    servers: dict[str, ServerSettings] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.servers:
            if name in (OWN_SERVER, FALLBACK_SERVER) or not re.fullmatch(r"[\w.-]{1,64}", name):
                raise ValueError(f"{name!r} cannot name a server: use letters, digits, . _ -, and not pando or global")


@dataclass(frozen=True)
class Settings:
    """`scripts` and `servers` are those in force. `asked` is all that the project wants trusted, in `Trust`'s form."""

    cache: CacheSettings
    search: SearchSettings
    lua: LuaSettings
    scripts: tuple[Path, ...]
    servers: dict[str, ServerSettings]
    asked: list[Json]
    untrusted: list[Json]

    def without_secrets(self) -> Json:
        """Any part of a command line or an address may be a secret, so a server shows only its name and transport."""
        return {
            "cache": msgspec.to_builtins(self.cache),
            "search": msgspec.to_builtins(self.search),
            "lua": msgspec.to_builtins(self.lua) | {"files": [path.name for path in self.scripts]},
            "servers": [{"name": name, "transport": server.transport} for name, server in self.servers.items()],
        }


def project_settings_file(locations: Locations) -> Path:
    return locations.checkout / ".pando.toml"


def read_settings(locations: Locations) -> Settings:
    user, project = user_settings_file(), project_settings_file(locations)
    lua = read_section("lua", LuaSettings, user)
    offered = read_section("mcp", GatewaySettings, project).servers
    asked: list[Json] = [{"script": name} for name in read_section("lua", ProjectLuaSettings, project).files]
    asked += [{"server": name, **msgspec.json.decode(msgspec.json.encode(each))} for name, each in offered.items()]
    asked += commands_asked(locations)
    trusted = Trust(locations).read()
    granted = [item for item in asked if item in trusted]
    scripts = [user.parent / os.path.expanduser(name) for name in lua.files]
    scripts += [locations.checkout / item["script"] for item in granted if "script" in item]
    servers = {item["server"]: offered[item["server"]] for item in granted if "server" in item}
    return Settings(
        read_section("cache", CacheSettings, user, project),
        read_section("search", SearchSettings, user, project),
        lua,
        tuple(dict.fromkeys(scripts)),
        read_section("mcp", GatewaySettings, user).servers | servers,
        asked,
        [item for item in asked if item not in trusted],
    )


def has_servers(locations: Locations) -> bool:
    """Settings that cannot be read name none. The first call says what is wrong with them."""
    try:
        return bool(read_settings(locations).servers)
    except Refusal:
        return False


def stamp_of(path: Path) -> Stamp:
    """What differs once a file has been written, replaced or removed."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class FollowedSettings:
    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._files = (user_settings_file(), project_settings_file(locations), Trust(locations).path)
        self._known: tuple[list[Stamp], Settings] | None = None

    def current(self) -> Settings:
        """The same object until a file changes. Unreadable settings are refused, since they may name a filter."""
        stamps, known = [stamp_of(path) for path in self._files], self._known
        if known is None or known[0] != stamps:
            known = self._known = (stamps, read_settings(self._locations))
        return known[1]


class LiveSettings(FollowedSettings):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.locations)


def settings_of(workspace: WorkspaceReader) -> Settings:
    return workspace.service(LiveSettings).current()
