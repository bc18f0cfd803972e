"""Rules about what a wheel would install."""

import configparser
import re
import stat
import sys

from wheel_release.checks.facts import WheelFacts
from wheel_release.checks.rule import Fault, Faults, Rules
from wheel_release.core import phrases
from wheel_release.wheels.binaries import Format, Role
from wheel_release.wheels.compatibility.system import runnable
from wheel_release.wheels.member_paths import any_in
from wheel_release.wheels.required import shortfalls

rules = Rules(WheelFacts, "Contents")

_SCRIPT_GROUPS = ("console_scripts", "gui_scripts")
_SCRIPT_TARGET = re.compile(r"[\w.]+\s*:\s*[\w.]+\s*(\[.*\])?")
# configparser takes quadratic time over a long line, and over many bad ones.
_HOPELESS_LINE = re.compile(r"^(?:[^\s\[#;][^=\n]*+$|.{4096})", re.MULTILINE)
_LIBRARY_NAME = re.compile(r"\.(so|dylib)(\.[\d.]+)?$")
_OBFUSCATED = re.compile(r"(^|/)(pyarmor_runtime\w*|pytransform)/|\.pye$")


@rules.error("wheel-empty")
def empty(facts: WheelFacts) -> Faults:
    """The wheel holds only `.dist-info`, and requires nothing, so it is no metapackage. With
    requirements under extras alone, this is a warning.
    """
    wheel, requirements = facts.wheel, facts.file.requirements
    has_files = any(not name.startswith(f"{wheel.dist_info}/") for name in wheel.files)
    if not has_files and all("extra ==" in str(need.marker) for need in requirements):
        yield Fault(
            f"The wheel holds only {wheel.dist_info}, and has no requirement that would make it a "
            "metapackage. Check the back end's package discovery, and that the sdist has the code.",
            is_mild=bool(requirements),  # a metapackage may consist of extras alone
        )


@rules.error("required-files-missing")
def required_files(facts: WheelFacts) -> Faults:
    """Fewer files match a `--require` glob than its minimum. `smoke-test` checks the installed
    files in the same way. For files under `.data/purelib` or `.data/platlib`, give the path as
    installed, which both stages accept.
    """
    wheel, required = facts.wheel, facts.file.settings.require
    return shortfalls(required, wheel.name.project, list(wheel.files), wheel.installed_paths)


def _parse_entry_points(raw: bytes) -> list[tuple[str, str, str]]:
    """Group, name and target. Raises ValueError."""
    parser = configparser.ConfigParser(delimiters=("=",), interpolation=None, default_section="\n")
    parser.optionxform = str  # type: ignore[method-assign, assignment]
    text = raw.decode()
    if found := _HOPELESS_LINE.search(text):
        number = text.count("\n", 0, found.start()) + 1
        raise ValueError(f"line {number} is {found[0][:80]!r}")
    try:
        parser.read_string(text, "entry_points.txt")
    except configparser.Error as cause:
        raise ValueError(" ".join(str(cause).split())) from cause
    return [(group, *entry) for group in parser.sections() for entry in parser.items(group)]


def _entry_points(facts: WheelFacts) -> list[tuple[str, str, str]]:
    try:
        return _parse_entry_points(facts.entry_points)
    except ValueError:
        return []


@rules.error("entry-points-invalid")
def entry_points_syntax(facts: WheelFacts) -> Faults:
    """`entry_points.txt` cannot be parsed, or a script names no function."""
    try:
        entries = _parse_entry_points(facts.entry_points)
    except ValueError as cause:
        yield f"entry_points.txt is not UTF-8 INI with name = value lines: {cause}. Mend the entry."
        return
    for group, name, target in entries:
        if group in _SCRIPT_GROUPS and not _SCRIPT_TARGET.fullmatch(target):
            yield f"The script {name} = {target} names no function. Write module:function."


@rules.pypi_refusal("pypi-script-name")
def script_names(facts: WheelFacts) -> Faults:
    """A script's name has characters other than letters, digits, `_`, `.` and `-`."""
    for group, name, _ in _entry_points(facts):
        if group in _SCRIPT_GROUPS and not re.fullmatch(r"[\w.-]+", name):
            yield f"PyPI refuses the script name {name!r}. Use letters, digits, _, . and - only."


@rules.error("entry-point-module-missing")
def entry_point_modules(facts: WheelFacts) -> Faults:
    """An entry point names a module that the wheel lacks. A module that a dependency could provide
    is not reported.
    """
    entries = _entry_points(facts)
    paths = sorted(facts.wheel.installed_paths) if entries else []
    modules = facts.wheel.modules
    packages = {path.rpartition("/")[0].replace("/", ".") for path in paths}
    for group, name, target in entries:
        module = re.split(r"[:\s\[]", target)[0]
        top, parent = module.partition(".")[0], module.rpartition(".")[0]
        # A module that is not a package can still make submodules, as extensions often do.
        made_at_run_time = parent in modules and parent not in packages
        could_be_elsewhere = top not in modules and (
            bool(facts.file.requirements) or top in sys.stdlib_module_names
        )
        # Any folder imports as a namespace package, but one with no files defines no function.
        is_package = module in packages or (
            ":" not in target and any_in(paths, f"{module.replace('.', '/')}/")
        )
        if not (module in modules or is_package or made_at_run_time or could_be_elsewhere):
            yield (
                f"The entry point {name} = {target} in [{group}] needs the module {module}, "
                "which is not in the wheel. Package it, or correct the entry."
            )


@rules.error("program-not-executable")
def executable_bits(facts: WheelFacts) -> Faults:
    """A native program for Linux or macOS has no executable bit. Workflow artifacts drop that bit
    from files that are not inside an archive.
    """
    programs = {
        path
        for platform in facts.platforms
        for path, binary in runnable(platform, facts.scan.binaries).items()
        if binary.role is Role.PROGRAM and binary.format is not Format.PE
    }
    modes = {p: facts.wheel.files[p].mode for p in programs if not _LIBRARY_NAME.search(p)}
    # pip honours the bit only in a mode that also says "regular file".
    lame = [path for path, mode in modes.items() if not (mode & 0o111 and stat.S_ISREG(mode))]
    if lame:
        yield (
            f"These programs lost their executable bit: {phrases.some(sorted(lame))}. Run chmod +x "
            "before the build. Workflow artifacts drop the bit from loose files."
        )


@rules.warning("stray-tests")
def stray_tests(facts: WheelFacts) -> Faults:
    """A top-level `tests` or `test` folder would be mixed with other projects' in site-packages."""
    folders = {path.partition("/")[0] for path in facts.wheel.installed_paths if "/" in path}
    for folder in sorted(folders & {"test", "tests"} - {facts.wheel.name.project}):
        yield (
            f"The top-level folder {folder}/ would be installed beside every other project's. "
            "Exclude it from package discovery, or move it into the package."
        )


@rules.warning("stray-bytecode")
def stray_bytecode(facts: WheelFacts) -> Faults:
    """The wheel holds `.pyc` files, which is a sign of an unclean tree."""
    if names := [name for name in facts.wheel.files if name.endswith((".pyc", ".pyo"))]:
        yield f"The wheel holds bytecode: {phrases.some(names, 5)}. Build from a clean tree."


@rules.pypi_refusal("pypi-obfuscated-code")
def obfuscated(facts: WheelFacts) -> Faults:
    """Members are named as PyArmor's or SourceDefender's are, whose payloads PyPI refuses."""
    if names := [name for name in facts.wheel.files if _OBFUSCATED.search(name)]:
        yield Fault(
            f"PyPI scans for PyArmor and SourceDefender payloads and refuses them, and these look "
            f"like one: {phrases.some(names, 5)}. Publish plain code, or use an index of your own.",
            is_mild=True,  # judged by name, where PyPI judges by content
        )
