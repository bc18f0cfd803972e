from wheel_release import cli
from wheel_release.core import memory


def main() -> int:
    memory.tune()
    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
