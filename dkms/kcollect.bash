# SPDX-License-Identifier: GPL-2.0-only
# Completion for bash. Commands, options, views and events come from the program itself, so a new
# one needs no change here. An option's value is completed by the name that --help gives it.

# Prints the first column of the list that follows a heading of a help text.
_kcollect_list() {
	awk -v heading="$1" '/^$/ { inside = 0 } inside { print $1 } $1 == heading { inside = 1 }'
}

# Prints a line for each spelling of each option: itself, its long name, and its value's name.
_kcollect_options() {
	sed -nE -e 's/^  (-.), (--[^ ]+) ([A-Z][^ ]*)?.*/\1 \2 \3\n\2 \2 \3/p' \
		-e 's/^      (--[^ ]+) ([A-Z][^ ]*)?.*/\1 \1 \2/p'
}

# These two serve _kcollect_complete(), and use its $word, $program, $command and $help.
_kcollect_offer() {
	local choice

	for choice; do
		[[ $choice != "$word"* ]] || COMPREPLY+=("$choice")
	done
}

# shellcheck disable=SC2046 # each word of these outputs is a choice
_kcollect_value() {
	case "$1 $2" in
	*' FILE' | *' PATH' | *' PATTERN') compopt -o default 2>/dev/null ;;
	*' DIR') compopt -o dirnames 2>/dev/null ;;
	'--pid '* | '--tid '*) _kcollect_offer $(command ls /proc | grep '^[0-9]') ;;
	'--pod '*)
		_kcollect_offer $(command ls /var/log/pods 2>/dev/null |
			sed -nE 's,^([a-z0-9-]+)_([a-z0-9.-]+)_.*,\1/\2,p' | sort -u)
		;;
	'--event '*)
		if [[ $command == ask ]]; then
			_kcollect_offer cpu wall offcpu lock
		else
			_kcollect_offer $("$program" events 2>/dev/null | awk '$1 !~ /[A-Z]{3}/ { print $1 }')
		fi
		;;
	'--view '*) _kcollect_offer $(_kcollect_list Views: <<<"$help") ;;
	'--source '*) _kcollect_offer auto module perf ;;
	'--format '*) _kcollect_offer html svg collapsed pprof jfr firefox txt kcr ;;
	esac
}

# Takes the words up to the cursor, the last of which is completed.
# shellcheck disable=SC2046 # as above
_kcollect_complete() {
	local program=${1/#\~\//$HOME/} word=${*: -1} previous=${*: -2:1}
	local command=record help options name value

	if [[ " ${*:1:$#-1} " == *' -- '* ]]; then
		[[ $previous != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		compopt -o default 2>/dev/null
		return 0
	fi
	[[ $# == 2 || $2 == -* ]] || command=$2
	help=$("$program" "$command" --help 2>/dev/null) || return 0
	options=$(_kcollect_options <<<"$help")
	if [[ $word == --*=* ]]; then
		previous=${word%%=*} word=${word#*=}
	fi
	read -r _ name value < <(awk -v option="$previous" '$1 == option' <<<"$options")

	if [[ $value ]]; then
		_kcollect_value "$name" "$value"
	elif [[ $word == -* ]]; then
		_kcollect_offer $(awk '$1 == $2 { print $1 }' <<<"$options")
		[[ $# != 2 ]] || _kcollect_offer --version
	elif [[ $# == 2 ]]; then
		_kcollect_offer $(_kcollect_list Commands, <<<"$help")
	else
		compopt -o default 2>/dev/null
	fi
	return 0
}

# Bash breaks words at each : and =, and events have both. So the line is split anew.
_kcollect() {
	local line=${COMP_LINE:0:COMP_POINT} words last

	read -ra words <<<"$line"
	[[ $line != *' ' ]] || words+=('')
	COMPREPLY=()
	_kcollect_complete "${words[@]}"

	last=${words[-1]#--*=}
	if [[ $last == *:* && $COMP_WORDBREAKS == *:* ]]; then
		COMPREPLY=("${COMPREPLY[@]#"${last%:*}:"}")
	fi
}

complete -F _kcollect kcollect
