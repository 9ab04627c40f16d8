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

/** Ends the job $1. Given a moment, OpenClaw's client tells its gateway to stop the turn. */
export const STOP = `job=\${1%/*}; mkdir -p "$job"; : > "$job/stop"; begin
if read -r group < "$job/pid"; then
  kill -s TERM -- "-$group"; kill -s CONT -- "-$group"
  for _ in $(seq 30); do kill -0 -- "-$group" || break; sleep 0.1; done
  kill -s KILL -- "-$group"
fi 2>/dev/null
[ ! -e "$job/pid" ] || { ${REPORT}; }; end 137`

/**
 * Ends what a trial started, and none of NemoClaw's own processes, which are listed in $1. It knows
 * them by a variable that we or OpenClaw gave them, or by their standing in the workspace.
 */
export const SWEEP = `own=" $1 "; begin
for _ in $(seq 50); do
  found=
  for path in /proc/[0-9]*; do
    case $own in *" \${path#/proc/} "*) continue;; esac
    grep -qzE '^(TRIAL_SANDBOX=nemoclaw|OPENCLAW_SHELL=exec)$' "$path/environ" ||
      case $(readlink "$path/cwd")/ in ${NEMOCLAW_WORKSPACE}/*) ;; *) continue;; esac
    kill -s KILL "\${path#/proc/}" && found=yes
  done
  [ "$found" ] || break
  sleep 0.02
done 2>/dev/null; end 0`

/** Prints the workspace as an archive, without the folders that are its arguments. */
export const PACK = `begin; [ -d ${NEMOCLAW_WORKSPACE} ] || { echo 'it is gone' >&2; end 2; exit; }
chmod -R u+rwX ${NEMOCLAW_WORKSPACE}/ 2>/dev/null
tar --create --format=posix --directory ${NEMOCLAW_WORKSPACE} --anchored --no-wildcards "\${@/#/--exclude=./}" .; end $?`
