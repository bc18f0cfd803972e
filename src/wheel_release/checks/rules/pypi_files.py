"""What PyPI refuses in a file's name or size."""

import re

from wheel_release.checks.facts import FileFacts
from wheel_release.checks.rule import Fault, Faults, Rules
from wheel_release.core import phrases
from wheel_release.system.files import SDIST_SUFFIX

rules = Rules(FileFacts, "What PyPI refuses")

FILE_SIZE_LIMIT = 100 << 20
LONGEST_FILE_NAME = 255 - len(".metadata")
_LINUX = "x86_64|i686|aarch64|armv7l|ppc64le|s390x"
_MACOS = "ppc|ppc64|i386|x86_64|arm64|intel|fat|fat3|fat64|universal|universal2"
PLATFORM_TAGS = (
    "any|win32|win_amd64|win_arm64|win_ia64|linux_armv6l|linux_armv7l",
    "manylinux(1|2010)_(x86_64|i686)",
    f"manylinux2014_({_LINUX}|ppc64)",
    rf"manylinux_\d+_\d+_({_LINUX}|riscv64|ppc64)",
    rf"musllinux_\d+_\d+_({_LINUX}|riscv64)",
    rf"macosx_(10_\d+|(11|12|13|14|15|26)_0)_({_MACOS})",
    r"ios_\d+_\d+_(arm64|x86_64)_(iphoneos|iphonesimulator)",
    r"android_\d+_(armeabi_v7a|arm64_v8a|x86|x86_64)",
    r"pyemscripten_\d+_\d+_wasm32",
)
_FUTURE_MACOS = rf"macosx_(2[7-9]|3\d)_0_({_MACOS})"


@rules.pypi_refusal("pypi-local-version")
def local_version(file: FileFacts) -> Faults:
    """The version has a `+local` part. `--strip-local` removes it from a wheel; an sdist must be
    built without it.
    """
    if local := file.name.version.local:
        remedy = "Use rewrite-wheel --strip-local" if file.name.wheel else "Build it without one"
        yield (
            f"PyPI refuses the local version +{local}. {remedy}, or use "
            "--target private for an index of your own."
        )


@rules.pypi_refusal("pypi-platform-tag")
def platform_tags(file: FileFacts) -> Faults:
    """PyPI does not take the tag; most often it is `linux_x86_64`, from a wheel that was not
    repaired. A macOS later than 26 is a warning, since PyPI may know it by now.
    """
    for tag in file.name.wheel.platforms if file.name.wheel else ():
        if not any(re.fullmatch(accepted, tag) for accepted in PLATFORM_TAGS):
            yield Fault(
                f"PyPI does not accept the platform tag {tag}. Use build-dist --repair, or "
                "retag-wheel --platform-tag auto.",
                is_mild=bool(re.fullmatch(_FUTURE_MACOS, tag)),  # PyPI may have caught up
            )


@rules.pypi_refusal("pypi-filename")
def file_name(file: FileFacts) -> Faults:
    """The project's name in the file name is not lower case with underscores, an sdist's version is
    not normalised, or the name is too long.
    """
    name = file.name
    project = name.project.replace("-", "_")
    rest = name.file_name.partition("-")[2] if name.wheel else f"{name.version}{SDIST_SUFFIX}"
    if name.file_name != f"{project}-{rest}":
        yield f"PyPI takes only the normalised name {project}-{rest}. Update the build back end."
    if len(name.file_name) > LONGEST_FILE_NAME:
        yield f"PyPI takes file names of up to {LONGEST_FILE_NAME} characters. Use fewer tags."


@rules.error("file-too-large")
def size(file: FileFacts) -> Faults:
    """The file is over `--max-size`, which is 100 MiB for PyPI unless the project's limit was
    raised, and applies to a private index only when given. `--shrink` saves a few percent.
    """
    limit = file.settings.max_size
    if limit is None and file.settings.for_pypi:
        limit = FILE_SIZE_LIMIT
    if limit is not None and file.size > limit:
        remedy = "rewrite-wheel --shrink saves a few percent"
        if not file.name.wheel:
            remedy = "Leave out what the build does not need"
        yield (
            f"The file has {file.size:,} bytes ({phrases.size(file.size)}), and the limit is "
            f"{limit:,} ({phrases.size(limit)}). {remedy}. "
            "If the index has raised the project's limit, say so with --max-size."
        )
