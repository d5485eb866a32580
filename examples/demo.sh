#!/usr/bin/env bash
# demo.sh FOLDER: walks a small user table through the daily job. FOLDER/users is made anew.
set -euo pipefail
mkdir -p "$1" && cd "$1" && rm -rf users

run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

say() { printf '\n# %s\n' "$1"; }

printf '%s\n' id,name,city,tier 001,张三,Beijing,basic 002,Li,Shanghai,basic 003,Wang,Xian,gold >full-0101.csv
printf '%s\n' id,name,city,tier 002,Li,Hangzhou,basic 004,Zhao,Chengdu,basic >changes-0102.csv
printf '%s\n' id,name,city,tier 002,Li,Suzhou,basic 004,Zhao,Chengdu,basic >changes-0102-mended.csv
printf '%s\n' id,name,city,tier 001,张三,Beijing,gold 002,Li,Suzhou,gold 004,Zhao,Chengdu,basic >full-0104.csv

say "The first load"
run zipchain init users --key id
run zipchain apply users full-0101.csv --date 2022-01-01 --snapshot

say "A day of changes, and a snapshot from which 003 has gone"
run zipchain apply users changes-0102.csv --date 2022-01-02 --changes
run zipchain apply users full-0104.csv --date 2022-01-04 --snapshot

say "A retry changes nothing, and a rerun with other rows keeps the later day"
run zipchain apply users changes-0102.csv --date 2022-01-02 --changes
run zipchain apply users changes-0102-mended.csv --date 2022-01-02 --changes --replace

say "The history, and the table as it was on one day"
run zipchain read users --sort --format table
run zipchain read users --as-of 2022-01-03 --sort --format table

say "The history as charts, in $1/users.html"
run zipchain report users -o users.html
