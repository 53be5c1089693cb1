#!/bin/sh
# run.sh PROGRAM ARGUMENT...
# Claude Code may start from a desktop, without the shell's PATH. So this also looks where `uv tool install` and pipx put
# programs, and in the checkout's own environment.
program=$1
shift
for path in "$(command -v "$program")" "$HOME/.local/bin/$program" "${0%/*}/../../../.venv/bin/$program"; do
    if [ -f "$path" ] && [ -x "$path" ]; then exec "$path" "$@"; fi
done

advice="The memory-service plugin cannot find $program. Run 'uv tool install .' in the checkout, then start a new session."
if [ "$program" != memory-hook ]; then
    echo "$advice" >&2
    exit 1
fi
case $(cat) in
    *'"hook_event_name":"SessionStart"'* | *'"hook_event_name": "SessionStart"'*) echo "{\"systemMessage\": \"$advice\"}" ;;
esac
