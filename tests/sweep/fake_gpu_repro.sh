#!/bin/sh
# Stands in for pa-repro on a machine with GPUs. What a cell does is up to ./cell, a script that is
# given BS and DEVICE and prints a verdict. A GPU is broken while the file broken-DEVICE exists.
# Every launch is listed in ./launches.
bs=0 ctx=0 device=auto mode=launch
while [ $# -gt 0 ]; do
  case $1 in
  --bs) bs=$2 ;;
  --ctx) ctx=$2 ;;
  --device) device=$2 ;;
  --dry-run) mode=dry ;;
  --hold) exec cat ;;
  esac
  shift
done
[ "$device" != auto ] || device=$(cat auto)

verdict=OK
if [ $mode = launch ]; then
  if [ "$ctx" = 16 ]; then echo "check $device" >>launches; else echo "$bs $device" >>launches; fi
  if [ -e "broken-$device" ]; then
    verdict=CRASH
  elif [ "$ctx" != 16 ]; then
    verdict=$(./cell "$bs" "$device")
  fi
fi
printf '{"schema":1,"verdict":"%s","call":0,"reason":"as scripted","case":{"bs":%s,"device":"%s"},' \
  "$verdict" "$bs" "$device"
printf '"device":{"kind":"%s","index":%s,"name":"Fake","runtime":"HIP 6.4.1"},' \
  "${device%:*}" "${device#*:}"
printf '"kernel":{"name":"k.co","sha256":"abcdef0123"},"seconds":{"total":0,"kernel":0}}\n'
