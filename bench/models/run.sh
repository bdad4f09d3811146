#!/usr/bin/env bash
# Takes real models, served by llama.cpp on the loopback address, through every command that uses one.
# Usage: run.sh LLAMA_SERVER CHAT.gguf EMBEDDING.gguf [PART ...], where the parts are structure, english and vectors.
# With LLM_URL and LLM_MODEL set, that endpoint does the chatting instead.
# It checks that each command works, and prints what the model achieved, which for a small one is little.
set -euo pipefail
server=$1 chat=$2 embedding=$3
shift 3
root=$(cd "$(dirname "$0")/../.." && pwd)
fixtures=$root/fixtures
PATH=$root/bin:$PATH
scratch=$(mktemp -d)
pid=
trap '[ -z "$pid" ] || kill "$pid"; rm -rf "$scratch"' EXIT
cd "$scratch"

# serve replaces the running server, and sets llm to the flags that reach it.
serve() {
	[ -z "$pid" ] || { kill "$pid" && wait "$pid" || true; }
	port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	"$server" --host 127.0.0.1 --port "$port" --offline --model "$@" >server.log 2>&1 &
	pid=$!
	until curl -fs --noproxy '*' "http://127.0.0.1:$port/health" >/dev/null; do
		kill -0 "$pid" || { cat server.log && pid= && exit 1; }
		sleep 1
	done
	reach "http://127.0.0.1:$port/v1" "$(basename "$1" .gguf)"
}

reach() {
	llm=(--llm-url "$1" --llm-model "$2" --llm-cache "${LLM_CACHE:-$scratch/cache}" --llm-timeout 30m)
}

serve_chat() {
	if [ -n "${LLM_URL:-}" ]; then
		reach "$LLM_URL" "$LLM_MODEL"
	else
		serve "$chat" --ctx-size "$1" --parallel 1
	fi
}

# tolerate lets a command fail only by the model's own shortcoming, which the message must show.
tolerate() {
	local message=$1
	shift
	"$@" 2>error.log || { cat error.log >&2 && grep -Eq "$message" error.log; }
}

structure() {
	serve_chat 4096
	asia=(--metadata "$fixtures/networks/asia.metadata.csv" "${llm[@]}" --llm-max-tokens 1000)
	echo "== propose on asia"
	tolerate 'no valid answer|cut off' pipeline propose "${asia[@]}" --llm-attempts 3 --out start.json
	if [ -f start.json ]; then
		pipeline compare start.json "$fixtures/networks/asia.bif"
	else
		echo '{"variables": ["asia"], "edges": []}' >start.json
		echo "no valid graph, so reactbn starts from an empty one"
	fi
	pipeline import -q "$fixtures/networks/asia.bif" --out truth.bn >/dev/null
	pipeline sample -q truth.bn --rows 250 --seed 1 --out asia.parquet
	for search in hc reactbn; do
		echo "== $search on 250 rows of asia"
		pipeline build --table asia.parquet --profile lucario --search $search --init start.json --react-steps "${STEPS:-20}" "${asia[@]}" >/dev/null
		pipeline compare asia.bn "$fixtures/networks/asia.bif"
	done
	pipeline sql --model asia.bn "SELECT step, choice, confidence, reasoning FROM trace"
}

english() {
	serve_chat 8192
	echo "== LUCARIO on the flights"
	pipeline build -q --table "$fixtures/airlines.parquet" --config "$fixtures/airlines.yaml" --profile lucario >/dev/null
	pipeline lucario generate airlines.bn --questions "${QUESTIONS:-5}" --out all.jsonl
	grep '"wording":"natural"' all.jsonl >questions.jsonl
	pipeline lucario evaluate airlines.bn questions.jsonl --context-tokens 2000 "${llm[@]}" --llm-max-tokens 300 \
		--methods "${METHODS:-auto-bn,auto-bn-llm,llm-table,nl2sql,premises-bm25,insights-bm25}" | grep -E '^method|\*'
}

vectors() {
	serve "$embedding" --embeddings --ctx-size 2048 --parallel 4 --batch-size 2048 --ubatch-size 2048
	echo "== recall in the top 40, on eight columns of the flights"
	pipeline build --table "$fixtures/airlines.parquet" --config "$fixtures/airlines.yaml" --profile lucario \
		--exclude 'day,flight,dest,minute,*_dep_time,*arr_time,dep_time,time_hour*' --embed all-MiniLM-L6-v2 "${llm[@]}" | sed -n 1p
	pipeline lucario generate airlines.bn --out questions.jsonl
	pipeline lucario recall airlines.bn questions.jsonl "${llm[@]}"
	pipeline search airlines.bn "planes that take off very late also land late" --mode vector --limit 3 --natural "${llm[@]}" | tee found
	grep -q delay found
}

for part in ${*:-vectors structure english}; do "$part"; done
