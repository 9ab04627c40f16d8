/**
 * Ends every process whose `TRIAL_SANDBOX` is `$1`. With no namespace to end, a trial's processes
 * are known only by that variable, which they inherit.
 */
export const END_MARKED = `
marked() {
  if [ -e /proc/self/environ ]; then
    grep -lsF "TRIAL_SANDBOX=$1" /proc/[0-9]*/environ | cut -d/ -f3
  else
    ps -AEww -o pid=,command= | grep "[T]RIAL_SANDBOX=$1" | awk '{ print $1 }'
  fi
}
for _ in 1 2 3 4 5 6 7 8 9 10; do
  pids=$(marked "$1")
  [ -n "$pids" ] || break
  kill -s KILL $pids 2>/dev/null
done`
