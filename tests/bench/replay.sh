#!/usr/bin/env bash
# Usage: replay.sh BENCH_REPLAY
# Replays each recorded trace against its target. Exits with 77 where there are no traces.
set -euo pipefail
program=$1
traces=$(dirname "$0")/../../../shared/data/traces
if [ ! -d "$traces" ]; then
    echo "Skipped: ../shared/data/traces is absent." >&2
    exit 77
fi

status=0
replay() {
    local schedule=$1 case=$2
    shift 2
    printf '%s, %s: ' "$schedule" "$case"
    gzip -dc "$traces/$schedule-$case.csv.gz" | "$program" "$schedule" "$@" || {
        echo "  That misses the target."
        status=1
    }
}

for target in live:80 alternating:55; do
    schedule=${target%:*}
    replay "$schedule" unchanged unchanged
    replay "$schedule" plus3 slower 0
    replay "$schedule" plus5 slower "${target#*:}"
    replay "$schedule" plus10 slower "${target#*:}"
    replay "$schedule" unchanged gross
done
exit $status
