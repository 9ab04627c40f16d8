// What we run in a NemoClaw sandbox, with bash. Each calls `begin` and `end CODE` around the
// output that is meant for us, since NemoClaw prints and exits for itself too.

export const NEMOCLAW_WORKSPACE = '/sandbox/.openclaw/workspace'
export const OURS = '/tmp/vitest-trials'

export const PRELUDE = `mark=$1; shift; cd /
begin() { printf '%s\\n' "$mark"; printf '%s\\n' "$mark" >&2; }
end() { printf '%s%s\\n' "$mark" "$1"; printf '%s\\n' "$mark" >&2; }
`

/** Adds stdin to the file $1. */
export const APPEND = `begin; mkdir -p "\${1%/*}" && cat >> "$1"; end $?`

/** Runs the module that is on stdin. */
export const NODE = 'begin; node --no-warnings --input-type=module; end $?'

/** Lists the processes that are NemoClaw's own. */
export const PROCESSES = 'begin; cd /proc && echo [0-9]*; end $?'

/** Empties the workspace but keeps the folder, in which OpenClaw's gateway may stand. */
export const CLEAR = `begin
mkdir -p ${NEMOCLAW_WORKSPACE} ${OURS} && chmod -R u+rwX ${NEMOCLAW_WORKSPACE} ${OURS}
find ${NEMOCLAW_WORKSPACE}/ ${OURS} -mindepth 1 -delete; end $?`

/** Takes the rest of the archive $1 from stdin, and unpacks it in $2. */
export const UNPACK = `begin; mkdir -p "\${1%/*}" "$2" && cat >> "$1" &&
tar --extract --gzip --no-same-owner --same-permissions --file "$1" --directory "$2" && rm "$1"; end $?`

const REPORT = 'cat "$job/out"; cat "$job/err" >&2'

/**
 * Takes the rest of the job $1 from stdin: $2 bytes of script, then its input. Its output goes to
 * files, since a background process would otherwise keep this call, and NemoClaw's lock, for good.
 */
export const RUN = `job=\${1%/*}; mkdir -p "$job" && cat >> "$1" || exit
head -c "$2" "$1" > "$job/run" && tail -c "+$(($2 + 1))" "$1" > "$job/stdin" || exit
mkfifo "$job/o" "$job/e" && [ ! -e "$job/stop" ] || exit
begin
setsid cat "$job/o" > "$job/out" 2>/dev/null & first=$!
setsid cat "$job/e" > "$job/err" 2>/dev/null & second=$!
TRIAL_SANDBOX=nemoclaw setsid env --default-signal=INT,QUIT bash "$job/run" < "$job/stdin" > "$job/o" 2> "$job/e" &
echo $! > "$job/pid"
wait $! 2>/dev/null; code=$?
for _ in $(seq 30); do kill -0 $first || kill -0 $second || break; sleep 0.01; done 2>/dev/null
[ ! -e "$job/stop" ] || exit
${REPORT}; rm -rf "$job"; end $code`

// Each `exec` has a Landlock domain of its own. It may signal another's processes and read their
// `stat` and `cmdline`, but not their `environ` or `cwd`.
const SURVEY = `declare -A parent group session
survey() {
  parent=()
  for path in /proc/[0-9]*; do
    line=$(cat "$path/stat") || continue
    pid=\${path#/proc/}; set -- \${line##*) }
    [ "$1" = Z ] || parent[$pid]=$2 group[$pid]=$3 session[$pid]=$4
  done
}`

/**
 * Ends the job $1. Given a moment, OpenClaw's client tells its gateway to stop the turn. It signals
 * each process by itself, since OpenShell may refuse a signal to a group.
 */
export const STOP = `${SURVEY}
job=\${1%/*}; mkdir -p "$job"; : > "$job/stop"; begin
signal() {
  survey; found=
  for pid in "\${!parent[@]}"; do [ "\${group[$pid]}" = "$leader" ] && kill -s $1 $pid && found=yes; done
  [ "$found" ]
}
if read -r leader < "$job/pid"; then
  signal TERM
  for _ in $(seq 30); do signal CONT || break; sleep 0.1; done
  for _ in $(seq 30); do signal KILL || break; done
fi 2>/dev/null
[ ! -e "$job/pid" ] || { ${REPORT}; }; end 137`

/**
 * Ends what a trial started: all that is not listed in $1, apart from OpenClaw's workers and what
 * NemoClaw's own scripts have started since. Those stay in the session of a listed parent.
 */
export const SWEEP = `${SURVEY}
own=" $1 "; begin
isOwn() { [[ $own = *" $1 "* ]]; }
isOpenclaw() { tr '\\0' ' ' < /proc/$1/cmdline | grep -qE '^openclaw|^\\S*node .*/node_modules/openclaw/'; }
isSpared() {
  isOpenclaw $1 && return
  above=$1
  until isOwn $above; do above=\${parent[$above]:-0}; [ $above -gt 1 ] || return; done
  ! isOpenclaw $above && [ "\${session[$above]}" = "\${session[$1]}" ]
}
survey 2>/dev/null; sweeper=' '
for ((pid = $$; pid > 0; pid = \${parent[$pid]:-0})); do sweeper+="$pid "; done
for _ in $(seq 50); do
  found=; survey
  for pid in "\${!parent[@]}"; do
    isOwn $pid || [[ $sweeper = *" $pid "* ]] || isSpared $pid || { kill -s KILL $pid && found=yes; }
  done
  [ "$found" ] || break
  sleep 0.02
done 2>/dev/null; end 0`

/** Prints the workspace as an archive, without the folders that are its arguments. */
export const PACK = `begin; [ -d ${NEMOCLAW_WORKSPACE} ] || { echo 'it is gone' >&2; end 2; exit; }
chmod -R u+rwX ${NEMOCLAW_WORKSPACE}/ 2>/dev/null
tar --create --format=posix --directory ${NEMOCLAW_WORKSPACE} --anchored --no-wildcards "\${@/#/--exclude=./}" .; end $?`
