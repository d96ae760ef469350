#!/usr/bin/env bash
# Plays the sandbox in a real window, and checks that a killed and reloaded game continues bit for bit.
# Usage: xvfb-run -s '-screen 0 1280x720x24' apps/sandbox/drive.sh GAME OUTPUT_DIRECTORY
# Requires xdotool and ImageMagick. Logs, saves and screenshots go in OUTPUT_DIRECTORY, which must not exist.
set -euo pipefail
game=$(realpath "$1")
mkdir "$2"
cd "$2"
pid='' log='' log_cursor=0 matched_line_number=0 matched_line=''
trap '[[ -z $pid ]] || kill -9 "$pid"' EXIT

fail_test() { echo "failed: $*" >&2 && exit 1; }

# Waits for a log line after $log_cursor that matches the regular expression $1, and moves the cursor to it.
wait_for_log() { wait_for_line "\$0 ~ /$1/" "$log_cursor" && log_cursor=$matched_line_number; }

# Waits for a log line after line number $2 that satisfies the awk condition $1, with a timeout of about
# 90 seconds. Sets $matched_line and $matched_line_number.
wait_for_line() {
  local match
  for _ in {1..3000}; do
    if match=$(awk "NR > $2 && ($1) { print NR, \$0; exit }" "$log") && [[ $match ]]; then
      matched_line_number=${match%% *} matched_line=${match#* }
      return
    fi
    sleep 0.03
  done
  fail_test "timed out waiting for a line in $log that satisfies: $1"
}

# Waits until the game has rendered $1 more frames, so that the script does not depend on the frame rate.
wait_for_frames() { wait_for_line "\$1 == \"frame\" && ++frames >= $1" "$(wc -l <"$log")"; }

# Starts the game with its output in the file $1.
start_game() {
  log=$1 log_cursor=0
  NO_COLOR=1 "$game" --saves saves --trace >"$log" 2>&1 &
  pid=$!
  wait_for_log '^tick 64 '
  xdotool search --name 'Savestone sandbox' windowfocus
  # The first frames compile the shaders.
  wait_for_log '^tick 192 '
}

press_key() { xdotool key "$1" && wait_for_frames 3; }
move_mouse() { xdotool mousemove "$1" "$2" && wait_for_frames 3; }
click_at() { move_mouse "$1" "$2" && xdotool click 1 && wait_for_frames 3; }
take_screenshot() { wait_for_frames 4 && import -window root "$1.png"; }
run_console_command() { press_key Return && xdotool type -- "$1" && wait_for_frames 3 && press_key Return; }
# Opens the menu, takes a screenshot named $3, and clicks at ($1, $2).
click_menu() { press_key Escape && wait_for_frames 4 && take_screenshot "${3:-menu}" && click_at "$1" "$2"; }
# Holds the key $1 until field $2 of the trace (2 is the player's x, 3 is z) satisfies the comparison $3.
walk_until() {
  xdotool keydown "$1" && wait_for_line "\$1 == \"frame\" && \$$2 $3" "$(wc -l <"$log")" && xdotool keyup "$1"
}
# Prints the tick lines of the log, from $log_cursor on.
print_ticks() { tail -n "+$log_cursor" "$log" | grep '^tick'; }

start_game first.log
echo 'building a level, and playing it'
click_menu 330 42
wait_for_log 'Entered "workshop"'
for x in 560 640 720; do click_at "$x" 430; done
press_key e
for x in 600 680; do click_at "$x" 430; done
press_key q && press_key e && click_at 640 430
press_key 2 && click_at 960 440
press_key 3 && click_at 420 520
press_key F5
wait_for_log 'Saved "my level"'
take_screenshot workshop
click_menu 65 292
wait_for_log 'Entered "playing my level"'

echo 'saving with balls in the air'
move_mouse 640 430
xdotool key space && wait_for_frames 1 && xdotool key space && wait_for_frames 1 && xdotool key F5
wait_for_log 'Saved "quick"'
wait_for_log '^tick'
read -r _ save_tick _ <<<"$matched_line"
wait_for_log "^tick $((save_tick + 300)) "
take_screenshot before
kill -9 "$pid"
wait "$pid" 2>/dev/null || true

echo 'restarting'
start_game second.log
press_key F9
wait_for_log 'Loaded "quick"'
load_line_number=$log_cursor
wait_for_log "^tick $((save_tick + 300)) "
take_screenshot after
log_cursor=$load_line_number
print_ticks | awk -v last=$((save_tick + 300)) '$2 <= last' >restarted.txt
read -r _ _ _ _ _ flying _ <restarted.txt
((flying > 0)) || fail_test 'no ball was in the air'
grep -Fxf restarted.txt first.log | cmp - restarted.txt || fail_test 'the two runs differ'
[[ $(head -n 1 restarted.txt | cut -d ' ' -f 4) -lt $(tail -n 1 restarted.txt | cut -d ' ' -f 4) ]] || fail_test 'nothing fell after the load'
echo "$(wc -l <restarted.txt) ticks are identical bit for bit"

echo 'adding a platform to the built level, and loading the earlier playthrough'
click_menu 140 292 slots
wait_for_log 'Loaded "my level"'
press_key 2 && click_at 380 400
press_key F5
wait_for_log 'Saved "my level"'
press_key F9
wait_for_log 'Loaded "quick"'
wait_for_log '^tick'
[[ ${matched_line% platforms*} == "$(head -n 1 restarted.txt | sed 's/ platforms.*//')" && $matched_line == *'platforms 2 '* ]] || fail_test "unexpected state after the load: $matched_line"
take_screenshot extended

echo 'rewinding, and save codes'
press_key BackSpace
wait_for_log 'Rewound'
run_console_command -save
wait_for_log 'Your code: '
code=${matched_line##*: }
click_menu 75 42
wait_for_log 'Entered "yard"'
run_console_command "-load $code"
wait_for_log 'Code loaded: score [1-9]'

echo 'firing in the yard, then fetching the key and going through the door'
move_mouse 860 345
press_key F5
wait_for_log 'Saved "quick"'
for _ in 1 2 3 4 5 6; do xdotool key space && wait_for_frames 1; done
import -window root yard.png
walk_until w 3 '< 3.5' && walk_until a 2 '< -13' && walk_until w 3 '< 1.5' && walk_until d 2 '> 3' && walk_until w 3 '< -10'
xdotool keydown a
wait_for_log 'Entered "vault"'
xdotool keyup a
take_screenshot vault

echo 'continuing the playthrough, and streaming the garden'
click_menu 335 308 playthroughs
wait_for_log 'Loaded "quick"'
walk_until d 2 '> 9'
wait_for_log 'Opened "garden"'
take_screenshot garden
walk_until a 2 '< 5'
wait_for_log 'Closed "garden"'
! grep -E 'ERROR|are not saved|panicked' ./*.log || fail_test 'the logs contain an error'
echo 'passed'
