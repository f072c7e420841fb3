# What pre-commit and post-commit can settle without Python. In any doubt it fails, and Python decides.
edikt_shortcut() (
  set -f
  IFS='
'
  export GIT_NO_REPLACE_OBJECTS=1 GIT_GRAFT_FILE=/dev/null/none
  dir=${GIT_DIR:-.git} judged=
  [ -f "$dir/HEAD" ] && [ -f @SOURCE@ ] && [ "$edikt_common/edikt/shortcut.sh" -nt @SOURCE@ ] || exit

  # The patterns hold for one policy. A path that git had to quote may be any path.
  untouched() {
    for path; do
      case $path in '"'*|@WATCHED@) return 1 ;; esac
    done
    policy=$(git ls-tree --full-tree HEAD -- @POLICY_PATHS@) && [ "$policy" = @POLICY@ ]
  }
  names() { git "$@" -r --name-only --no-renames --ignore-submodules=none; }

  if [ "$edikt_hook" = pre-commit ]; then
    [ ! -e "$dir/MERGE_HEAD" ] && paths=$(names diff-index --cached HEAD) && untouched $paths
    exit
  fi

  # While a rebase has more to pick, its commits wait for one run of Python.
  if [ -f "$dir/rebase-merge/git-rebase-todo" ] && read -r next <"$dir/rebase-merge/git-rebase-todo"; then
    case $next in 'pick '*)
      read -r commit <"$dir/HEAD"
      case $commit in ref:*) commit=$(git rev-parse HEAD) || exit ;; esac
      echo "$commit" >>"$dir/edikt-queue"
      exit ;;
    esac
  fi
  [ ! -e "$dir/edikt-queue" ] || exit

  # It would read the whole index, and has no use for it.
  export GIT_INDEX_FILE="$dir/edikt-no-index"
  made=$(names diff-tree --always --encoding=UTF-8 --format='%H%n%T %P%n%cn <%ce>%n.%(trailers:key=Edikt-Witness).' HEAD) || exit
  set -- $made
  commit=$1 content=$2 committer=$3
  case $content in *' '*' '*|*' ') exit 1 ;; esac
  [ "$4" = .. ] && shift 4 || exit

  # pre-commit leaves the note, under the tree and the parent that it judged.
  if [ -f "$dir/edikt-note" ]; then
    { read -r judged && read -r filer; } <"$dir/edikt-note" || exit
  fi
  [ "$judged" = "$content" ] || { untouched "$@"; exit; }
  [ "$filer" = shell ] && note=$(sed '1,2d; s/"commit":""/"commit":"'"$commit"'"/' "$dir/edikt-note") || exit
  [ -n "$note" ] || exit 0
  ! git notes --ref refs/notes/edikt list "$commit" >/dev/null || exit
  # fast-import moves the ref only forward, so a parallel writer loses nothing.
  rest=${commit#??}
  git fast-import --quiet --done --date-format=now <<EDIKT
commit refs/notes/edikt
committer $committer now
data 15
Record verdicts
from refs/notes/edikt^0
M 100644 inline ${commit%"$rest"}/$rest
data <<END
$note
END
done
EDIKT
)
if edikt_shortcut </dev/null 2>/dev/null; then edikt_skip=1; fi
