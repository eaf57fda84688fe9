# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Completes gpucrypt and gpucryptd from their own --help.

_gpucrypt() {
	local current=$2 previous=$3 words asked=("$1")
	if [[ $previous == --engine ]]; then
		words='cuda emulated'
	elif [[ $previous == --algorithms ]]; then
		words='xts-aes cbc-aes ctr-aes ecb-aes xts-serpent xts-twofish xts-camellia xts-sm4'
	elif [[ $previous == --only ]]; then
		words='cipher ring policy sharing'
	elif [[ ${COMP_WORDS[1]-} == set && $COMP_CWORD == 3 ]]; then
		words='auto always never default'
	elif [[ ${COMP_WORDS[1]-} =~ ^(set|status)$ && $COMP_CWORD == 2 && $current != -* ]]; then
		# compgen -W would run what a name has in it, so these do not go through it.
		mapfile -t COMPREPLY < <(cd /dev/mapper 2>/dev/null && compgen -f -X control -- "$current")
		return
	elif [[ ${1##*/} == gpucrypt && $COMP_CWORD == 1 && $current != -* ]]; then
		words=$("$1" --help | sed -n '/^Subcommands/,$s/^  \([a-z]*\).*/\1/p')
	elif [[ $current == -* ]]; then
		[[ ${1##*/} != gpucrypt || $COMP_CWORD == 1 ]] || asked+=("${COMP_WORDS[1]}")
		words=$("${asked[@]}" --help 2>/dev/null | grep -oE -- '--[a-z-]+')
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$current" | sort -u)
}

complete -o default -F _gpucrypt gpucrypt gpucryptd
