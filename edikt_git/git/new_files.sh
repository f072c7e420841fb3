#!/bin/sh
# Stands in for git while a check runs. Commands that list this repository's files also see the new ones.
lists_our_files() (
  while [ $# -gt 0 ]; do
    case $1 in
      -C) cd "$2" && shift || exit ;;
      -c) shift ;;
      --git-dir*) exit 1 ;;
      -*) ;;
      grep | ls-files | diff | diff-index) [ "$(@GIT@ rev-parse --absolute-git-dir)" = @GIT_DIR@ ]; exit ;;
      *) exit 1 ;;
    esac
    shift
  done
  exit 1
)
if [ -z "${GIT_INDEX_FILE-}" ] && lists_our_files "$@" 2>/dev/null; then
  export GIT_INDEX_FILE=@INDEX@ GIT_ALTERNATE_OBJECT_DIRECTORIES=@OBJECTS@
fi
exec @GIT@ "$@"
