#!/bin/sh
# Trains {{Name}} on Slurm. To start, or to go on after a failure:
#
#   sh {{Name}}.sh [SBATCH OPTIONS]
#
# `sbatch {{Name}}.sh` works too, but its options reach only the first array.
# This file is replaced whenever the plan is written: keep lasting options in nb.Slurm.
#SBATCH --job-name={{Name}}
#SBATCH --array=1-{{First}}
#SBATCH --nodes=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60{{Options}}

set -eu
unset CDPATH

# The plan and the program are named by their content, so writing the plan again disturbs no task.
jobs={{Jobs}}
plan={{Plan}}
program={{Program}}
home={{Home}}
tasks={{Tasks}} # the most in one array

case $0 in /*) self=$0 ;; *) self=$PWD/$0 ;; esac
for folder in "${self%/*}" . {{Folder}} ''; do
	[ -e "$folder/$jobs/$plan" ] && break
done
if [ -z "$folder" ]; then
	echo "$jobs/$plan is missing: keep that folder beside this script, on storage that the nodes share." >&2
	exit 1
fi
cd -P "$folder"
folder=$PWD

run() {
	cd "$home"
	exec "$folder/$jobs/$program" "$@"
}

# submit FIRST_DEPTH AFTER_JOB OPTIONS... submits an array for each depth, of the tasks that have work left.
submit() {
	first=$1 after=$2
	shift 2
	unset SLURM_ARRAY_TASK_ID
	arrays=$(run train "$folder/$jobs/$plan" --arrays "$tasks")
	logs=$(printf %s "$folder/$jobs" | sed 's/%/%%/g')
	# Going behind an earlier submission keeps its runs from being trained twice.
	earlier=$(cat "$folder/$jobs/last-array" 2>/dev/null) || earlier=''
	if [ -z "$after" ] && [ -n "$arrays" ] && [ -n "$earlier" ] && [ -n "$(squeue -h -u "$(id -u)" -j "$earlier" 2>/dev/null)" ]; then
		after=$earlier
		echo "Job $after of this plan is still in the queue, so these will wait for it."
	fi
	while read -r depth shards indices; do
		[ "${depth:-0}" -ge "$first" ] || continue
		# afterany: a run that fails must not hold up those that do not build on it.
		id=$(sbatch "$@" --parsable --array="$indices" --output="$logs/%A_%a.log" ${after:+"--dependency=afterany:$after"} \
			"$self" --task "$depth" "$shards" </dev/null)
		after=${id%%;*}
		echo "$after" >"$folder/$jobs/last-array"
		echo "Depth $depth is job $after, with tasks $indices."
	done <<-END
		$arrays
	END
	if [ -z "$after" ]; then
		echo "The store has every run of the plan."
		return
	fi
{{if Rounds}}
	id=$(sbatch "$@" --parsable --array=1 --output="$logs/%A_round.log" --dependency="afterany:$after" "$self" --round "$@")
	echo "Job ${id%%;*} will submit the search's next round."
{{end}}
	echo "The logs are in $folder/$jobs."
}

# task DEPTH SHARDS trains this task's share, and goes back to the queue if that is cut short.
task() {
	child='' restarts=3
	trap 'restarts=50; kill "$child"' USR1 # the time limit is near
	trap 'kill "$child" 2>/dev/null || :' TERM
	export GOMAXPROCS="${GOMAXPROCS:-${SLURM_CPUS_ON_NODE-}}"
	run train "$folder/$jobs/$plan" --depth "$1" --shard "$SLURM_ARRAY_TASK_ID/$2" &
	child=$!
	# A signal ends a wait, while the program is still writing its checkpoint.
	while status=0 && wait "$child" || status=$?; kill -0 "$child" 2>/dev/null; do :; done

	# Slurm itself requeues a preempted task, and a cancelled one must stay so: neither is still RUNNING.
	job=${SLURM_ARRAY_JOB_ID-}_$SLURM_ARRAY_TASK_ID
	case $status in 130 | 137 | 138 | 143)
		if [ "${SLURM_RESTART_COUNT:-0}" -lt "$restarts" ] && [ "$(squeue -h -j "$job" -o %T)" = RUNNING ]; then
			echo "Cut short with status $status, and going back to the queue."
			scontrol requeue "$job"
		fi
		;;
	esac
	exit "$status"
}

case ${1-} in
--task)
	task "$2" "$3"
	;;
{{if Rounds}}
--round)
	shift
	unset SLURM_ARRAY_TASK_ID
	(run{{Arguments}})
	if grep -q "^plan=$plan" ./{{Script}} && grep -q '^--round)' ./{{Script}}; then
		echo "The last round was left unfinished, and its logs say why. Run the script again to go on." >&2
		exit 1
	fi
	exec sh ./{{Script}} "$@"
	;;
{{end}}
*)
	if [ -z "${SLURM_ARRAY_TASK_ID-}" ]; then
		submit 1 '' "$@"
		exit
	fi
	if [ "$SLURM_ARRAY_TASK_ID" = 1 ] && [ "${SLURM_RESTART_COUNT:-0}" = 0 ]; then
		(submit 2 "$SLURM_ARRAY_JOB_ID") & # not before an ||, which would switch off set -e
		wait $! || echo "The later depths were not submitted: run this script with sh on a login node." >&2
	fi
	task 1 {{First}}
	;;
esac
