# Runs a Harbor task's tests in a container that can write only to /tmp.
#
#   harbor.sh build SOLUTION_PATH          as root, while the image is built
#   harbor.sh test SOLUTION_PATH PROGRAM   for each candidate; prints the reward file
#
# `build` moves the folders that tests write to into $saved, and leaves links to $live. `test` copies them there.
set -e
saved=/.evolve/saved live=/tmp/.writable solution=$2
folder=$(dirname "$solution")

make_writable() {
    case $1 in / | /tmp | /tmp/* | /bin | /etc | /lib | /usr | /usr/bin | /usr/lib | /usr/local | /usr/local/bin) return ;; esac
    [ -d "$1" ] || return 0  # it has moved already, or a folder around it has
    mkdir -p "$saved$(dirname "$1")"
    mv "$1" "$saved$1"
    ln -s "$live$1" "$1"
}

if [ "$1" = build ]; then
    working=$(pwd)
    echo "$working" > /.evolve/working_folder
    cd /
    mkdir -p "$folder" /logs/verifier /logs/agent /logs/artifacts
    rm -f /logs/verifier/reward.json /logs/verifier/reward.txt
    chmod +x /tests/test.sh
    # Sorting puts a folder before those within it.
    printf '%s\n' "$working" "$folder" /logs /tests | LC_ALL=C sort | while read -r each; do make_writable "$each"; done
    if [ -d "$folder" ] && [ "${solution#/tmp/}" = "$solution" ]; then ln -sf "$live/.solution" "$solution"; fi
    chmod -R a+rX /.evolve
    if [ -d /root ]; then chmod a+rx /root; fi  # tools are often installed there
    exit
fi

cp -RP "$saved" "$live"
working=$(cat /.evolve/working_folder)
mkdir -p "$folder" "$working"
cat "$3" > "$solution"
chmod +x "$solution"
cd "$working"
status=0
"$(command -v bash || echo sh)" -c /tests/test.sh >&2 || status=$?
for reward in /logs/verifier/reward.json /logs/verifier/reward.txt; do
    if [ -s $reward ]; then cat $reward; break; fi
done
exit $status
