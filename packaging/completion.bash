# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Completes gpucrypt and gpucryptd from their own --help.

# compgen -W would run what a name has in it, so these do not go through it. Paths are left to bash.
_gpucrypt_volumes() {
	local name
	COMPREPLY=()
	while IFS= read -r name; do
		printf -v name %q "${name//\\x20/ }"
		[[ $name != "$1"* ]] || COMPREPLY+=("$name")
	done < <(cat /sys/block/dm-*/dm/name 2>/dev/null)
}

_gpucrypt() {
	local current=$2 previous=$3 words asked=("$1")
	if [[ $previous == --engine ]]; then
		words='cuda emulated'
	elif [[ $previous == --algorithms ]]; then
		words='xts-aes cbc-aes ctr-aes ecb-aes xts-serpent xts-twofish xts-camellia xts-sm4'
	elif [[ $previous == --cipher ]]; then
		words='aes serpent twofish camellia sm4 aes-twofish aes-twofish-serpent serpent-aes
			serpent-twofish-aes twofish-serpent camellia-serpent'
	elif [[ ${COMP_WORDS[1]-} == pause && $previous == -- ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$current")
		return
	elif [[ ${COMP_WORDS[1]-} == set && $current != -* && $COMP_CWORD -ge 3 && $previous != --save ]]; then
		words='auto always never default'
	elif [[ ${COMP_WORDS[1]-} =~ ^(set|status|bench|advise)$ && $current != [-/.~]* &&
		$previous =~ ^(set|status|bench|advise|--json|--save|--verbose)$ ]]; then
		_gpucrypt_volumes "$current"
		return
	elif [[ ${1##*/} == gpucrypt && $COMP_CWORD == 1 && $current != -* ]]; then
		words=$("$1" --help | sed -n '/^Subcommands/I,$s/^  \([a-z]\+\).*/\1/p')
	elif [[ $current == -* ]]; then
		[[ ${1##*/} != gpucrypt || $COMP_CWORD == 1 ]] || asked+=("${COMP_WORDS[1]}")
		words=$("${asked[@]}" --help 2>/dev/null | grep -oE -- '--[a-z-]+')
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$current" | sort -u)
}

complete -o default -F _gpucrypt gpucrypt gpucryptd
