"""GitHub knows an alert by its path and its fingerprint, so neither may hold a release's version."""

import pytest

from tests.support.builders import dll, zip_of


@pytest.mark.parametrize(
    ("name", "uri"),
    [
        ("my_k-{}-cp312-cp312-win_amd64.whl", "dist/my_k.whl"),
        ("k-{}+cu121-1-py3-none-win_amd64.whl", "dist/k.whl"),
        ("lib-k-v{}-win64.zip", "dist/lib-k.zip"),
    ],
)
def test_an_alert_outlives_the_version_in_a_packages_name(run, write, name, uri):
    def alerts(was, now):
        old = write("old", {name.format(was): zip_of({"k.dll": dll("f", "g")})})
        new = write("dist", {name.format(now): zip_of({"k.dll": dll("f")})})
        paths = old / name.format(was), new / name.format(now)
        [found] = run("diff", "--format", "sarif", *paths).json["runs"]
        return [
            (r["locations"][0]["physicalLocation"]["artifactLocation"], r["partialFingerprints"])
            for r in found["results"]
            if r["ruleId"] == "export.removed"
        ]

    [first] = alerts("1.0", "1.1")
    assert ([first], first[0]) == (alerts("1.1", "2.0rc1"), {"uri": uri})
