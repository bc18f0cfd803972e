"""Inputs that `publish-index` and `prune-index` share."""

from typing import Annotated

from wheel_release.core.declarations import Option

Push = Annotated[
    bool, Option("Commit the changes, and push the branch of the checkout that holds the index.")
]
Acl = Annotated[
    str | None,
    Option(
        "The canned ACL of what is written to S3, for a bucket that has no policy.",
        metavar="ACL",
        choices=(
            "private",
            "public-read",
            "authenticated-read",
            "bucket-owner-read",
            "bucket-owner-full-control",
        ),
    ),
]
