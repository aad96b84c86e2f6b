from pydantic import BaseModel, Field, ValidationError

from projects.settings.detection.proposal import Proposal, Sources, needs, note

LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}


class Package(BaseModel):
    scripts: dict[str, object] = {}
    manager: str = Field("", alias="packageManager")


def detect_node(sources: Sources) -> Proposal:
    if "package.json" not in sources:
        return Proposal()
    try:
        package = Package.model_validate_json(sources.text("package.json"))
    except ValidationError as error:
        return note(f"package.json could not be read: {error.errors()[0]['msg']}.")
    manager, reason = _manager(sources, package)
    install = Proposal(setup=(_install(sources, package, manager),), evidence=(reason,))
    return install + _scripts(package, manager) + needs(manager)


def _manager(sources: Sources, package: Package) -> tuple[str, str]:
    named = package.manager.partition("@")[0]
    if named in LOCK_FILES.values():
        return named, f"package.json names {named} as its package manager."
    if lock := sources.first(*LOCK_FILES):
        return LOCK_FILES[lock], f"{lock} shows that {LOCK_FILES[lock]} installs the packages."
    return "npm", "package.json has no committed lock file, so npm installs without writing one."


def _install(sources: Sources, package: Package, manager: str) -> str:
    locked = any(name in sources for name, owner in LOCK_FILES.items() if owner == manager)
    if manager == "npm":
        return "npm ci" if locked else "npm install --no-package-lock"
    version = package.manager.partition("@")[2]
    if manager == "yarn" and (".yarnrc.yml" in sources or version[:2] not in ("", "1.")):
        return "yarn install --immutable" if locked else "yarn install"
    return f"{manager} install {'--frozen-lockfile' if locked else '--no-lockfile'}"


def _scripts(package: Package, manager: str) -> Proposal:
    found = Proposal()
    if package.scripts.get("build"):
        found += Proposal((), (f"{manager} run build",), ("package.json has a build script.",))
    test = str(package.scripts.get("test") or "")
    if not test:
        return found + note("package.json has no test script.")
    if "no test specified" in test.lower():
        return found + note("The test script in package.json is npm's placeholder.")
    return found + Proposal((), (f"{manager} test",), ("package.json has a test script.",))
