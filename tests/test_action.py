"""The scripts of `action.yml`, run as GitHub would run them, with a stand-in for `gh`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.index import wheel

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}

pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or not (shutil.which("bash") and shutil.which("jq")),
    reason="the action's scripts need bash, and the stand-in for gh needs jq",
)

# It keeps the comments of pull request 7 in a file, and gives one to a page.
GH = """\
import argparse, json, os, pathlib, subprocess, sys
parser = argparse.ArgumentParser()
for name in ("command", "place", "--jq", "--method", "--field"):
    parser.add_argument(name)
for name in ("--paginate", "--silent"):
    parser.add_argument(name, action="store_true")
call, store = parser.parse_args(), pathlib.Path("comments.json")
comments = json.loads(store.read_text())
if call.place == "user" or (call.method and os.environ["GH_TOKEN"] == "read-only"):
    print('{"message": "Resource not accessible by integration"}')
    sys.exit("gh: HTTP 403")
if call.method == "PATCH":
    [comment] = [c for c in comments if call.place == f"repos/o/r/issues/comments/{c['id']}"]
else:
    assert call.place == "repos/o/r/issues/7/comments"
if call.method == "POST":
    comments.append(comment := {"id": len(comments) + 1, "user": {"type": "Bot"}})
if call.method:
    comment["body"] = pathlib.Path(call.field.removeprefix("body=@")).read_text()
    store.write_text(json.dumps(comments))
else:
    for page in comments if call.paginate else comments[:1]:
        subprocess.run(["jq", "-r", call.jq], input=json.dumps([page]), text=True, check=True)
"""


@pytest.fixture
def job(write, tmp_path):
    """Runs the steps, and gives the last one's status and the job's summary."""
    write("bin/gh", f"#!{sys.executable}\n{GH}").chmod(0o755)
    write("bin/offscope", f'#!/bin/sh\nexec "{sys.executable}" -m offscope "$@"').chmod(0o755)
    write("comments.json", json.dumps([{"id": 1, "user": {"type": "User"}, "body": "Thanks!"}]))
    write("old release", wheel("1.0", exports=("f", "g")))
    write("wheelhouse", wheel("1.1"))

    def run(steps=("gate", "comment", "verdict"), **inputs):
        given = {name: own["default"] for name, own in ACTION["inputs"].items()}
        given |= {"old": "old release", "token": "may-write"} | inputs
        values = {f"inputs.{name}": value for name, value in given.items()}
        values |= {"github.workflow": "Wheels", "github.job": "offscope"}
        values["github.event.pull_request.number"] = "7"
        values["steps.python.outputs.python-path"] = sys.executable
        values["steps.install.outputs.offscope"] = str(tmp_path / "bin/offscope")
        summary = write("summary", "")
        for name in steps:
            env = os.environ | {
                "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
                "PYTHONPATH": "" if "install" in steps else str(ROOT),
                "RUNNER_TEMP": str(tmp_path),
                "GITHUB_ACTION_PATH": str(ROOT),
                "GITHUB_REPOSITORY": "o/r",
                "GITHUB_OUTPUT": str(outputs := write("outputs", "")),
                "GITHUB_STEP_SUMMARY": str(summary),
            }
            for key, text in STEPS[name]["env"].items():
                env[key] = re.sub(r"\${{ (\S+) }}", lambda found: values[found[1]], text)
            command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
            status = subprocess.run(command, env=env).returncode
            assert status == 0 or name == "verdict"
            for line in outputs.read_text().splitlines():
                key, _, value = line.partition("=")
                values[f"steps.{name}.outputs.{key}"] = value
        return status, summary.read_text()

    return run


def comments():
    return [comment["body"] for comment in json.loads(Path("comments.json").read_text())]


def test_one_comment_follows_the_verdict(job):
    status, summary = job()
    assert status == 1
    assert summary.startswith("## offscope: FAILED")
    assert [body.partition("\n")[2] for body in comments()] == ["", summary]

    status, summary = job(arguments="--fail-on never\n--only *")
    assert status == 0
    assert [body.partition("\n")[2] for body in comments()] == ["", summary]

    assert job(arguments="--no-such-flag")[0] == 2
    assert ["INCOMPLETE" in body for body in comments()] == [False, True]


def test_a_job_for_one_platform_has_its_own_comment(job):
    assert job(old="")[0] == job(old="", only="*win*")[0] == 0
    assert len(comments()) == 3


def test_a_fork_gets_the_summary_and_the_verdict(job):
    status, summary = job(token="read-only")
    assert (status, comments()) == (1, ["Thanks!"])
    assert "export.removed" in summary


def test_no_input_is_pasted_into_a_script():
    assert [name for name, step in STEPS.items() if "${{" in step.get("run", "")] == []


@pytest.mark.slow
def test_it_installs_from_its_own_checkout(job, tmp_path):
    (tmp_path / "bin/offscope").unlink()
    assert job(steps=("install", "gate", "verdict"))[0] == 1


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint(write):
    """It reads only the head of an action, so the steps are given to it as a workflow too."""
    recipe = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"), re.DOTALL)[1]
    write(".git/HEAD", "")
    write("action.yml", ROOT / "action.yml")
    write(".github/workflows/recipe.yml", recipe.replace("OWNER/offscope@REF", "./"))
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    steps = {"runs-on": "ubuntu-latest", "steps": list(STEPS.values())}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": steps}}
    write(".github/workflows/steps.yml", yaml.safe_dump(workflow))
    result = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
