"""Bob as a user installs him: away from the checkout."""

import asyncio
import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import aiohttp
import pytest

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def install(source, folder):
    """Only Bob is installed anew. His libraries come from this environment, which saves downloading them."""
    checkout = folder / "checkout"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (checkout / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, checkout / name)
    uv = (sys.executable, "-m", "uv")
    if source == "wheel":
        run(*uv, "build", "--out-dir", folder / "dist", checkout)
        [package] = (folder / "dist").glob("*.whl")
    else:
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=Test", "-c", "user.email=t@example.com", "commit", "-m", "."],
        ):
            run("git", *step, cwd=checkout)
        package = f"bob-slack @ git+{checkout.as_uri()}"
    run(*uv, "venv", "--python", sys.executable, folder / "venv")
    run(*uv, "pip", "install", "--no-deps", "--compile-bytecode", "--python", folder / "venv", package)
    shutil.rmtree(checkout)
    [packages] = folder.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    assert run(folder / "venv/bin/python", "-c", "import bob; print(bob.__file__)").startswith(str(packages))
    return [folder / "venv/bin/bob"]


@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_the_installed_package_runs_bob_and_the_demo(source, tmp_path, empty_office, start_process, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if not (ROOT / ".git").exists():
        pytest.skip("This needs a git checkout.")
    program = await asyncio.to_thread(install, source, tmp_path)
    office = empty_office
    _, demo = await asyncio.gather(
        start_process(program=program), start_process("demo", "--port", "0", ready="demo is at", program=program)
    )

    await office.slack.say(office.ana, office.general, "@Bob remember that we bill net 45")
    [reply] = await office.slack.until(lambda: office.replies(office.general), timeout=30)
    assert "Saved" in reply.visible_text
    async with aiohttp.ClientSession() as http, http.get(re.search(r"http://\S+", demo.ready_line)[0]) as page:
        assert "<title>" in await page.text()
