#!/usr/bin/env bash
# Usage: run.sh TOOLS WHEEL [PYTEST FLAGS], from the root of the checkout.
# Installs the wheel in a new environment outside the checkout, and runs copies of the tests and the notebook there.
# The environment borrows the other packages from the virtual environment TOOLS.
set -euo pipefail
tools=$1 wheel=$2
shift 2
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT

packages() { "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }
"$tools/bin/python" -m venv --without-pip "$place/env"
packages "$tools" >"$(packages "$place/env")/tools.pth"
"$place/env/bin/python" -m pip install --quiet --disable-pip-version-check --no-index "$wheel"

cp -R --parents python/tests examples/notebook fixtures/churn docs/python.md "$place"
export CHECKOUT=$PWD PATH=$place/env/bin:$PATH
cd "$place"
python -m pytest --quiet --basetemp "$place/tmp" python/tests "$@"
