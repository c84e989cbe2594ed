"""`pando setup`, `pando doctor` and completion, in a home folder and on a PATH that hold no real client."""

import json
import os
import pty
import random
import re
import shutil
import subprocess
import sys
import termios
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from pando.app.cli import pando as command_line
from pando.app.doctor_checks import check_settings, check_terminal
from pando.backend.agents.clients.files import Change
from pando.backend.agents.clients.formats import include, merged, subtract, table
from pando.backend.host.doctor import clients, programs
from pando.backend.model import jsonc
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.capture.scan import scan_checkout
from pando.backend.workspace.locations import Locations
from support.processes import PANDO, pando
from support.projects import tree_of, write_files


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tools := tmp_path / "tools").mkdir()
    for name in ("git", "bash", "env"):
        (tools / name).symlink_to(shutil.which(name))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PANDO_TSC", "NO_COLOR", "COLORTERM"):
        monkeypatch.delenv(name, raising=False)
    for name in ("DATA", "CONFIG", "CACHE"):
        monkeypatch.delenv(f"XDG_{name}_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout


def setup(folder, *arguments, answers=None):
    return CliRunner().invoke(command_line, ["-C", str(folder), "setup", *arguments], input=answers)


def add_server(data):
    table(data, "s", "pando")["args"] = ["x"]


def test_every_client_is_found_connected_and_ruled_once(tmp_path, home, pando_home):
    folder = write_files(tmp_path / "my [shop] é", {".vscode/mcp.json": '{\n  // mine\n  "servers": {},\n}\n'})
    git(folder, "init")
    git(folder, "add", ".")
    write_files(home, {".claude.json": '{"theme": "dark"}', ".codex/a": "", ".cursor/a": "", ".config/Code/a": ""})
    write_files(tmp_path / "tools", {"gemini": ""}).joinpath("gemini").chmod(0o755)
    before = tree_of(tmp_path)
    shown = setup(folder, "--dry-run").output
    assert "Claude Code, Codex, Cursor, VS Code, Gemini CLI" in shown and "+[mcp_servers.pando]" in shown
    assert shown.count("Git tracks this file") == 1
    assert setup(folder).exception.code == "no-terminal"
    assert setup(folder, answers="n\n" * 5).exit_code == 0
    assert tree_of(tmp_path) == before

    pando(folder, "setup", "--yes")
    read = lambda path: jsonc.read((folder / path).read_text())  # noqa: E731
    codex = tomllib.loads((folder / ".codex/config.toml").read_text())
    listings = [
        json.loads((home / ".claude.json").read_text())["projects"][str(folder)]["mcpServers"],
        codex["mcp_servers"],
        read(".cursor/mcp.json")["mcpServers"],
        read(".vscode/mcp.json")["servers"],
        read(".gemini/settings.json")["mcpServers"],
    ]
    server = {"command": PANDO, "args": ["serve", str(folder)], "env": {"PANDO_HOME": str(pando_home)}}
    assert [{key: each["pando"][key] for key in server} for each in listings] == [server] * 5
    assert git(folder, "status", "--short") == "AM .vscode/mcp.json\n" and not (pando_home / "workspaces").exists()

    claude = read(".claude/settings.local.json")["permissions"]
    assert {"Bash(pando *)", f"Bash({PANDO} *)", f"Edit(/{tmp_path}/my ?shop? é/**)"} <= set(claude["deny"])
    assert claude["allow"] == ["mcp__pando", f"Read(/{tmp_path}/my ?shop? é-pando-*/**)"]
    assert f"Write({tmp_path}/my ?shop? é-pando-*/**)" in read(".cursor/cli.json")["permissions"]["allow"]
    assert "context" not in read(".gemini/settings.json")
    assert claude["additionalDirectories"] == [f"{folder}-pando"] and codex["sandbox_mode"] == "read-only"
    assert "Shell(pando)" in read(".cursor/cli.json")["permissions"]["deny"]
    forbidden = []
    exec((folder / ".codex/rules/pando.rules").read_text(), {"prefix_rule": lambda **rule: forbidden.append(rule)})
    assert (forbidden[0]["pattern"], forbidden[0]["decision"]) == ([["pando", PANDO]], "forbidden")
    (asked,) = read(".vscode/settings.json")["chat.tools.terminal.autoApprove"]
    commands = ["pando -C . review approve 1", f"{PANDO} call allow", "python -m pando.app", "ls shop-pando"]
    assert [bool(re.search(asked[1:-1], each)) for each in commands] == [True, True, True, False]
    (policy,) = home.glob(".gemini/policies/*.toml")
    writes = tomllib.loads(policy.read_text())["rule"][-1]["argsPattern"]
    assert [bool(re.search(writes, f'"file_path":"{folder}{end}/a"')) for end in ("", "-pando")] == [True, False]

    after = tree_of(tmp_path)
    assert setup(folder).output.count("already in place") == 10 and tree_of(tmp_path) == after
    assert clients.check(Locations.of(folder)).summary == "Set up in Claude Code, Codex, Cursor, VS Code, Gemini CLI"


def test_rules_are_a_separate_question_and_a_worktree_keeps_its_own_server(tmp_path, home):
    git(write_files(tmp_path / "all", {"part/a.ts": ""}), "init")
    folder = tmp_path / "all/part"
    with pytest.raises(Refusal, match="No client"):
        raise setup(folder).exception
    assert setup(folder, "claude-code", answers="y\nn\n").exit_code == 0
    assert setup(folder, "cursor", "--yes", "--no-rules").exit_code == 0
    assert sorted(os.listdir(folder)) == [".claude", ".cursor", ".mcp.json", "a.ts"] and not os.listdir(home)
    claude = json.loads((folder / ".claude/settings.local.json").read_text())
    assert claude == {"permissions": {"allow": ["mcp__pando"]}, "enabledMcpjsonServers": ["pando"]}
    assert os.listdir(folder / ".cursor") == ["mcp.json"] and git(folder, "status", "-suall") == "?? a.ts\n"


def test_a_stale_entry_is_reported_and_mended_with_the_persons_additions(tmp_path):
    entry = {"command": "/gone/pando", "args": ["serve", "/old", "--name", "ada"], "env": {"A": "1"}, "trust": True}
    folder = write_files(tmp_path / "p", {".gemini/settings.json": json.dumps({"mcpServers": {"pando": entry}})})
    finding = clients.check(Locations.of(folder))
    assert finding.cure == "Run `pando setup gemini`." and "/gone/pando" in finding.details[0]
    setup(folder, "gemini", "--yes")
    entry = json.loads((folder / ".gemini/settings.json").read_text())["mcpServers"]["pando"]
    assert (entry["args"], entry["env"]["A"], entry["trust"]) == (["serve", str(folder), "--name", "ada"], "1", True)
    assert clients.check(Locations.of(folder)).state == "ok"
    assert f"it serves {folder}" in clients.check(Locations.of(shutil.copytree(folder, tmp_path / "q"))).details[0]


_EVERY_CLIENT = ("claude-code", "codex", "cursor", "vscode", "gemini", "opencode")


def contents(folder):
    found = {str(path.relative_to(folder)): path for path in folder.rglob("*") if "tools" not in path.parts}
    return {name: path.is_file() and path.read_bytes() for name, path in found.items()}


def test_removing_leaves_the_persons_own_settings_as_they_were(tmp_path, home, pando_home):
    hook = {"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}
    own = {
        ".claude/settings.local.json": json.dumps({"permissions": {"deny": ["A"]}, "hooks": {"PreToolUse": [hook]}}),
        ".codex/hooks.json": json.dumps({"hooks": {"PreToolUse": [hook]}}, indent=2),
        "opencode.jsonc": '{\n  "plugin": [\n    "mine" // why\n  ],\n  "mcp": {"a": {}},\n}\n',
    }
    git(folder := write_files(tmp_path / "p", own), "init")
    write_files(home, {".codex/config.toml": 'model = "a" # mine\n', ".claude.json": '{"theme": "dark"}'})
    before = contents(folder)
    assert setup(folder, *_EVERY_CLIENT, "--yes").exit_code == 0
    trusted = tomllib.loads((home / ".codex/config.toml").read_text())["hooks"]["state"]
    assert list(trusted) == [f"{folder}/.codex/hooks.json:{key}" for key in ("pre_tool_use:1:0", "post_tool_use:0:0")]
    assert clients.check(Locations.of(folder)).summary.endswith("Gemini CLI, opencode")

    assert setup(folder, "--remove", "--yes").exit_code == 0
    assert contents(folder) == before and not os.listdir(pando_home / "clients")
    assert (home / ".claude.json").read_text() == '{"theme": "dark"}' and not os.listdir(home / ".gemini/policies")
    codex = tomllib.loads((home / ".codex/config.toml").read_text())
    assert codex == {"model": "a", "projects": {str(folder): {"trust_level": "trusted"}}}
    assert setup(folder, "--remove").output.count("Nothing of Pando's") == 6


@pytest.mark.parametrize("removes", [False, True])
def test_what_the_first_release_wrote_is_upgraded_or_removed(tmp_path, home, pando_home, removes):
    git(folder := write_files(tmp_path / "shop", {"a.ts": ""}), "init")
    places = {"<root>": str(tmp_path), "<pando>": PANDO, "<python>": sys.executable, "<data>": str(pando_home)}
    places["<workspace>"] = Locations.of(folder).folder.name
    saved = Path(__file__).with_name("setup_0_1_0.json").read_text()
    for name, place in places.items():
        saved = saved.replace(name, place)
    write_files(tmp_path, json.loads(saved))
    if removes:
        assert setup(folder, "--remove", "--yes").exit_code == 0
        assert sorted(os.listdir(folder)) == [".git", "a.ts"] and not any(contents(home).values())
        return

    def settings():
        found = {name: content.decode() for name, content in contents(tmp_path).items() if content}
        data = {name: tomllib.loads(text) for name, text in found.items() if name.endswith(".toml")}
        return data | {name: json.loads(text) for name, text in found.items() if name.endswith(".json")}

    assert setup(folder, *_EVERY_CLIENT, "--yes").exit_code == 0
    upgraded = settings()
    for name in upgraded:
        (tmp_path / name).unlink()
    setup(folder, *_EVERY_CLIENT, "--yes")
    assert upgraded == settings() and len(upgraded) == 13


def test_a_moved_project_has_one_hook_and_one_plugin(tmp_path):
    setup(write_files(tmp_path / "p", {"a.ts": ""}), "gemini", "opencode", "--yes")
    setup(folder := (tmp_path / "p").rename(tmp_path / "q"), "gemini", "opencode", "--yes")
    (group,) = json.loads((folder / ".gemini/settings.json").read_text())["hooks"]["BeforeTool"]
    (plugin,) = json.loads((folder / "opencode.json").read_text())["plugin"]
    assert f" {folder} " in group["hooks"][0]["command"] and "/opencode-q-" in plugin


def test_trust_is_left_to_the_person_who_refused_it_or_whose_repository_has_settings(tmp_path, home):
    git(folder := write_files(tmp_path / "p", {".codex/config.toml": "[mcp_servers.theirs]\n"}), "init")
    git(folder, "add", ".")
    write_files(home, {".gemini/trustedFolders.json": (refused := json.dumps({str(tmp_path): "DO_NOT_TRUST"}))})
    assert "has settings of its own" in setup(folder, "codex", "gemini", "--yes").output
    assert "projects" not in tomllib.loads((home / ".codex/config.toml").read_text())
    assert (home / ".gemini/trustedFolders.json").read_text() == refused


def test_the_folders_that_setup_makes_are_not_captured(tmp_path):
    git(folder := write_files(tmp_path / "p", {".vscode/tasks.json": "{}"}), "init")
    setup(folder, *_EVERY_CLIENT, "--yes")
    assert [each.path for each in scan_checkout(Locations.of(folder)).found] == [".vscode", ".vscode/tasks.json"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b'{"mcpServers": {}\n"a": 1}', "Expected , or }: line 2 column 1"),
        (b'{"a": 1} /* open', "Expected the end of the file"),
        (b"[]", "it does not hold an object"),
        (b'{"mcpServers": []}', "`mcpServers` does not hold"),
        (b'{"mcpServers": {"pando": {"url": "x"}}}', "its server `pando` has an address"),
        ("{}".encode("utf-16"), "it is not saved as UTF-8"),
        (b"[" * 5000, "it is nested too deeply"),
    ],
    ids=range(7),
)
def test_a_broken_file_stays_and_the_other_clients_go_on(tmp_path, content, reason):
    folder = write_files(tmp_path / "p", {".cursor/mcp.json": content, ".codex/config.toml": "a = = 1"})
    result = setup(folder, "cursor", "codex", "vscode", "--yes", "--no-rules")
    assert result.exit_code == 1 and f"mcp.json cannot be used: {reason}" in result.stderr
    assert "config.toml cannot be used: Invalid value (at line 1" in result.stderr
    assert (folder / ".cursor/mcp.json").read_bytes() == content and (folder / ".vscode/mcp.json").exists()


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.json", '{"a":1}', '{"a":1, "s": {"pando": {"args": ["x"]}}}'),
        (
            "a.json",
            '{\r\n\t"s": {\r\n\t\t"pando": {"args": [/* c */],} // why\r\n\t}\r\n}',
            '{\r\n\t"s": {\r\n\t\t"pando": {"args": [/* c */\r\n\t\t\t"x"\r\n\t\t],} // why\r\n\t}\r\n}',
        ),
        (
            "a.json",
            '{"s": {"pando": {\n    "u": "http://h/*" // one\n    // two\n}}}\n',
            '{"s": {"pando": {\n    "u": "http://h/*", // one\n    "args": [\n      "x"\n    ]\n    // two\n}}}\n',
        ),
        ("a.toml", "# a\r\n[z]\r\nb = 'c' # d", "# a\r\n[z]\r\nb = 'c' # d\r\n[s.pando]\r\nargs = [\"x\"]\r\n"),
        ("a.toml", "[s.pando]\nargs = [] # mine\n\n[b]\n", '[s.pando]\nargs = ["x"] # mine\n\n[b]\n'),
    ],
    ids=range(5),
)
def test_only_the_addition_differs(name, before, after):
    assert merged(Path(name), before, add_server) == after


@pytest.mark.parametrize(
    "text",
    ["s = { a = { b = 1 } }\n", "s.a.b = 1\n[t]\n", "[s.a]\n# 1\n[t]\n# 2\n[s.b]\n# 3\n[[u]]\n", "[s]\na = {}\n"],
)
def test_toml_keeps_its_order_however_its_tables_are_written(text):
    result = merged(Path("a.toml"), text, add_server)
    remaining = iter(result)
    assert tomllib.loads(result)["s"]["pando"] == {"args": ["x"]}
    assert all(character in remaining for character in text)


def test_json_of_any_layout_only_gains_characters():
    tokens = ["{", '"l"', ":", "[", '"//"', "]", ",", '"s"', ":", "{", "}", ",", '"n"', ":", "1.0e3", "}"]
    chance = random.Random(1)
    for _ in range(500):
        gap = lambda: "".join(chance.choices([" ", "\n", "\t", "// ,}\n", "/* ]\n */"], k=chance.randrange(3)))  # noqa: E731
        commas = lambda token: "," * (token in ('"//"', "1.0e3") and chance.random() < 0.5)  # noqa: E731
        text = "".join(gap() + token + gap() + commas(token) for token in tokens)
        result = merged(
            Path("a.json"), text, lambda data: (add_server(data), include(data, "l", "m"), table(data, "t"))
        )
        remaining = iter(result)
        assert jsonc.read(result) == {"l": ["//", "m"], "s": {"pando": {"args": ["x"]}}, "n": 1000, "t": {}}
        assert all(character in remaining for character in text)
        part = dict(chance.sample([("l", ["//"]), ("l", ["m"]), ("n", 1000), ("t", {}), ("s", {"pando": {}})], 2))
        subtract(wanted := jsonc.read(result), part)
        assert jsonc.read(merged(Path("a.json"), result, lambda data: subtract(data, part))) == wanted  # noqa: B023


def test_marks_modes_links_and_later_writes_survive(tmp_path):
    real, link, twin = (tmp_path / name for name in ("real.json", "link.json", "twin.json"))
    real.write_bytes(b"\xef\xbb\xbf{}")
    real.chmod(0o640)
    link.symlink_to("real.json")
    change = Change.of_data(link, add_server)
    assert f"leads to {real}" in change.diff()[1]
    real.write_bytes(b'\xef\xbb\xbf{"late": 1}')
    with real.open("rb") as reader:
        change.write()
        assert reader.read() == b'\xef\xbb\xbf{"late": 1}'
    assert real.read_bytes() == b'\xef\xbb\xbf{"late": 1, "s": {"pando": {"args": ["x"]}}}'
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    twin.hardlink_to(real)
    Change.of_data(link, lambda data: data.update(late=2)).write()
    assert b'"late": 2' in twin.read_bytes()
    real.chmod(0o440)
    with pytest.raises(Refusal, match="read-only"):
        Change.of_data(link, lambda data: data.update(late=3)).write()


def test_doctor_covers_every_prerequisite_with_a_cure(tmp_path, pando_home):
    folder = write_files(tmp_path / "p", {"a.py": ""})
    (pando_home / "config.toml").write_text("[cache]\nmax_lines = 0\n")
    checks = {
        each["subject"]: each for each in json.loads(pando(folder, "doctor", "--json", status=1).stdout)["checks"]
    }
    states = {"Python": "ok", "Git": "ok", "ty": "ok", "Clients": "limited", "Settings": "broken"}
    assert {subject: checks[subject]["state"] for subject in states} == states
    assert {"Node", "Compiler", "Data", "Sibling", "Confinement", "Terminal"} <= set(checks)
    assert all(each["cure"] for each in checks.values() if each["state"] != "ok")
    (pando_home / "config.toml").write_text('[workstation]\ntheme = "pando-drak"\n')
    assert check_settings(Locations.of(folder)).cure == "Did you mean pando-dark?"
    assert "node, npm" in programs.check_node(Locations.of(write_files(tmp_path / "q", {"a.ts": ""}))).summary


def test_doctor_looks_at_the_terminal(monkeypatch):
    main, side = pty.openpty()
    with open(main), open(side, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        patch.setattr("locale.getencoding", lambda: "UTF-8")
        cures = []
        for kind, lines in (("xterm-256color", 24), ("xterm-256color", 23), ("dumb", 24), ("xterm", 24)):
            patch.setenv("TERM", kind)
            termios.tcsetwinsize(side, (lines, 80))
            cures.append((check_terminal().cure or "")[:10])
    assert cures == ["", "Make the w", "Use a full", "If it can "]


def test_bash_completes_commands_options_and_choices():
    lines = ["re", "review app", "review approve 1 --git", "-C . setup c", "allow network o"]
    script = f'eval "$({PANDO} completion bash)"\n' + "".join(
        f"COMP_WORDS=(pando {line}); COMP_CWORD={len(line.split())}; COMPREPLY=()\n"
        f'_pando_completion {PANDO}; echo "${{COMPREPLY[*]}}"\n'
        for line in lines
    )
    first, *rest = subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.splitlines()
    assert {"revert", "review"} <= set(first.split())
    assert rest == ["approve", "--git-commit", "claude-code codex cursor", "on off"]
