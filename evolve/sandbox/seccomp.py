"""seccomp: which system calls a process may make. Whatever is not listed here fails with EPERM.

That covers what Landlock leaves open: sockets, io_uring, signals, ptrace, chmod, chown, times, extended attributes,
shared memory, priorities, setsid and namespaces. The filter is assembled here because libseccomp is a system package.
"""

import ctypes
import errno
import fcntl
import os
import platform
import socket
import struct
import termios
from functools import cache

from evolve.sandbox import libc
from evolve.sandbox.profile import Profile

MACHINES = {"x86_64": (0xC000003E, 1), "aarch64": (0xC00000B7, 2)}
"""Each machine's audit code, and its column in the tables below: `name:x86_64:aarch64`."""

_ALLOWED = """
    read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 lseek:8:62 sendfile:40:71
    close:3:57 close_range:436:436 dup:32:23 dup2:33: dup3:292:24 stat:4: fstat:5:80 lstat:6: newfstatat:262:79
    statx:332:291 statfs:137:43 fstatfs:138:44 access:21: faccessat:269:48 faccessat2:439:439 readlink:89:
    readlinkat:267:78 getdents64:217:61 getcwd:79:17 chdir:80:49 fchdir:81:50 mkdir:83: mkdirat:258:34 rmdir:84:
    unlink:87: unlinkat:263:35 rename:82: renameat:264:38 renameat2:316:276 ftruncate:77:46 fsync:74:82
    fdatasync:75:83 flock:73:32 fadvise64:221:223 umask:95:166

    brk:12:214 mmap:9:222 munmap:11:215 mremap:25:216 mprotect:10:226 madvise:28:233 msync:26:227 membarrier:324:283

    pipe:22: pipe2:293:59 eventfd2:290:19 poll:7: ppoll:271:73 select:23: pselect6:270:72 epoll_create1:291:20
    epoll_ctl:233:21 epoll_wait:232: epoll_pwait:281:22 sendto:44:206 recvfrom:45:207 shutdown:48:210
    getsockname:51:204 futex:202:98 sched_yield:24:124 nanosleep:35:101 clock_nanosleep:230:115 pause:34:
    wait4:61:260 waitid:247:95

    rt_sigaction:13:134 rt_sigprocmask:14:135 rt_sigreturn:15:139 rt_sigpending:127:136 rt_sigsuspend:130:133
    rt_sigtimedwait:128:137 sigaltstack:131:132 restart_syscall:219:128 alarm:37: getitimer:36:102
    setitimer:38:103 set_tid_address:218:96 set_robust_list:273:99 rseq:334:293 arch_prctl:158: exit:60:93
    exit_group:231:94 getrlimit:97:163 setrlimit:160:164

    getpid:39:172 getppid:110:173 gettid:186:178 getpgrp:111: getuid:102:174 geteuid:107:175 getgid:104:176
    getegid:108:177 getgroups:115:158 getrusage:98:165 times:100:153 sysinfo:99:179 uname:63:160 getcpu:309:168
    sched_getaffinity:204:123 getrandom:318:278 time:201: gettimeofday:96:169 clock_gettime:228:113
    clock_getres:229:114 getpgid:121:155
"""
_DECIDED_BELOW = """
    open:2: openat:257:56 clone:56:220 clone3:435:435 fork:57: vfork:58: execve:59:221 kill:62:129 tgkill:234:131
    fcntl:72:25 ioctl:16:29 prlimit64:302:261 socketpair:53:199 setsid:112:157 setpgid:109:154
    listxattr:194:11 llistxattr:195:12 flistxattr:196:13
"""
_FOR_GPUS = """
    ioctl:16:29 socket:41:198 bind:49:200 listen:50:201 setsockopt:54:208 prctl:157:167 memfd_create:319:279
    mlock:149:228 munlock:150:229 mbind:237:235 set_mempolicy:238:237 get_mempolicy:239:236
    sched_get_priority_max:146:125 sched_get_priority_min:147:126
"""
_FOR_SOCKETS = " getsockopt:55:209 getpeername:52:205 recvmsg:47:212"
_FOR_BROKER = " sendmsg:46:211"
_MODES = " chmod:90: fchmod:91:52 fchmodat:268:53 utimensat:280:88"
_REFERRED = _MODES + " socket:41:198 connect:42:203"
_SECCOMP = "seccomp:317:277"

_LOAD, _AND, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_KILL, _ERRNO, _REFER, _ALLOW = 0x80000000, 0x00050000, 0x7FC00000, 0x7FFF0000
_SET_FILTER, _NEW_LISTENER = 1, 8
_DENY = _ERRNO | errno.EPERM
_CLONE_FILES, _CLONE_PARENT, _CLONE_THREAD, _CLONE_NAMESPACES = 0x400, 0x8000, 0x10000, 0x7E020000
_THREAD = _CLONE_THREAD | _CLONE_FILES
_ALL_BITS = 0xFFFFFFFF
_SOCKET_TYPE = 0xF
_FAST_OPEN = 0x20000000
_SOCKET_OPTIONS = [2, 7, 8, 9, 13, 16, 20, 21]
"""SO_REUSEADDR, SO_SNDBUF, SO_RCVBUF, SO_KEEPALIVE, SO_LINGER, SO_PASSCRED, SO_RCVTIMEO and SO_SNDTIMEO."""
_TCP_OPTIONS = [1, 4, 5, 6, 18]
"""TCP_NODELAY, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT and TCP_USER_TIMEOUT."""

Code = list[bytes]


def restrict(profile: Profile, signals: range | None, referring: bool) -> None:
    """Filter the system calls of this process and of all that it starts, irreversibly.

    `signals` holds the ids of the processes that may be signalled, or is None if Landlock limits signals.
    `referring` says that `refer` has taken over its calls, which this filter must then let through.
    """
    code = assemble(profile.subprocesses, profile.gpu, bool(profile.broker_port), signals, referring)
    libc.prctl(libc.PR_SET_SECCOMP, 2, _header(code))


def refer(profile: Profile) -> int:
    """Make some calls wait for a verdict, and return the descriptor that gives it.

    They are the calls that change a file's mode or times, and with a broker those that make and connect a socket.
    """
    code = assemble_referral(profile.subprocesses, bool(profile.broker_port))
    return libc.call("syscall", _numbers(_SECCOMP)["seccomp"], _SET_FILTER, _NEW_LISTENER, _header(code))


def referred_name(number: int) -> str:
    return next(name for name, known in _numbers(_REFERRED).items() if known == number)


@cache
def assemble(
    subprocesses: bool, gpu: bool, broker: bool, signals: range | None, referring: bool
) -> "ctypes.Array[ctypes.c_char]":
    """Returns the filter that `restrict` installs."""
    allowed = _ALLOWED + _MODES if referring and subprocesses else _ALLOWED
    rules = dict.fromkeys(_numbers(allowed), _verdict(_ALLOW))
    rules |= _decide(subprocesses, signals)
    if subprocesses or broker:  # Node talks to its subprocesses through socket pairs
        rules |= dict.fromkeys(_numbers(_FOR_SOCKETS), _verdict(_ALLOW))
    if gpu:  # the driver listens on a socket of its own, and needs no connection
        rules |= dict.fromkeys(_numbers(_FOR_GPUS), _verdict(_ALLOW))
        rules["socket"] = _when(0, socket.AF_UNIX, _match(1, [socket.SOCK_SEQPACKET], mask=_SOCKET_TYPE))
        rules["prctl"] = _when(0, libc.PR_SET_NAME, _verdict(_ALLOW), rules.get("prctl"))
    if broker and referring:
        rules |= _decide_for_broker(rules.get("socket"))
    return _program(rules, _ALLOWED + _DECIDED_BELOW + _FOR_GPUS + _FOR_SOCKETS + _FOR_BROKER + _REFERRED, _DENY)


@cache
def assemble_referral(subprocesses: bool, broker: bool) -> "ctypes.Array[ctypes.c_char]":
    """Returns the filter that `refer` installs. A call that the other filter refuses is never referred."""
    rules = dict.fromkeys(_numbers(_MODES), _verdict(_REFER)) if subprocesses else {}
    if broker:
        rules |= {"socket": _match(0, [socket.AF_INET], then=_REFER, otherwise=_ALLOW), "connect": _verdict(_REFER)}
    return _program(rules, _REFERRED, _ALLOW)


@cache
def _numbers(table: str) -> dict[str, int]:
    """Returns this machine's number for each call in a table, leaving out the calls that it lacks."""
    _, column = MACHINES[platform.machine()]
    rows = (entry.split(":") for entry in table.split())
    return {row[0]: int(row[column]) for row in rows if row[column]}


def _program(rules: dict[str, Code], table: str, otherwise: int) -> "ctypes.Array[ctypes.c_char]":
    """Returns the rules as a binary search over runs of like calls. The kernel installs a short filter much sooner."""
    by_number = {number: rules[name] for name, number in _numbers(table).items() if name in rules}
    runs: list[tuple[int, Code]] = []
    for number in range(max(by_number) + 2):
        if not runs or runs[-1][1] != by_number.get(number, _verdict(otherwise)):
            runs.append((number, by_number.get(number, _verdict(otherwise))))
    head = [_op(_LOAD, 4), _op(_JUMP_IF_EQUAL, MACHINES[platform.machine()][0], 1), *_verdict(_KILL), _op(_LOAD, 0)]
    return ctypes.create_string_buffer(b"".join([*head, *_search(runs)]))


def _search(runs: list[tuple[int, Code]]) -> Code:
    if len(runs) == 1:
        return runs[0][1]
    low, high = runs[: len(runs) // 2], runs[len(runs) // 2 :]
    below = _search(low)
    first_high_number = high[0][0]
    return [_op(_JUMP_IF_AT_LEAST, first_high_number, len(below)), *below, *_search(high)]


def _header(code: "ctypes.Array[ctypes.c_char]") -> bytes:
    return struct.pack("HP", len(code) // 8, ctypes.addressof(code))


def _decide(subprocesses: bool, signals: range | None) -> dict[str, Code]:
    """Returns the rules for the calls that depend on their arguments, or on the profile."""

    def opening(flags: int) -> Code:  # before its third version, Landlock lets a read-only open truncate
        truncating = [os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE]
        return _match(flags, truncating, mask=os.O_TRUNC | os.O_ACCMODE, then=_DENY, otherwise=_ALLOW)

    signalling = _within(0, signals) if signals else _verdict(_ALLOW)
    descriptors = [fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL]
    rules = {
        "open": opening(1),
        "openat": opening(2),
        "clone": _match(0, [_THREAD], mask=_THREAD | _CLONE_PARENT | _CLONE_NAMESPACES),
        "clone3": _verdict(_ERRNO | errno.ENOSYS),  # its flags are out of the filter's sight; libc falls back to clone
        "kill": signalling,
        "tgkill": signalling,
        "fcntl": _match(1, [*descriptors, fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW]),
        "ioctl": _match(1, [termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO], otherwise=_ERRNO | errno.ENOTTY),
        "prlimit64": _match(0, [0]),
        "socketpair": _match(1, [socket.SOCK_STREAM], mask=_SOCKET_TYPE),  # a datagram pair could send to any address
    }
    if subprocesses:
        rules["clone"] = _match(0, [0], mask=_CLONE_PARENT | _CLONE_NAMESPACES)
        # Rust starts a program through a pair of the second type, which also can reach only its other end.
        pairs = _match(1, [socket.SOCK_STREAM, socket.SOCK_SEQPACKET], mask=_SOCKET_TYPE)
        rules["socketpair"] = _when(0, socket.AF_UNIX, pairs)
        rules |= dict.fromkeys(("fork", "vfork", "execve"), _verdict(_ALLOW))
        # Error number 0 makes these seem to succeed, while the process stays in its group.
        rules |= dict.fromkeys(("setsid", "setpgid"), _verdict(_ERRNO))
        rules["prctl"] = _match(0, [libc.PR_SET_PDEATHSIG], then=_ERRNO)  # likewise, and it keeps dying with the server
        rules |= dict.fromkeys(("listxattr", "llistxattr", "flistxattr"), _verdict(_ERRNO | errno.ENOTSUP))
    return rules


def _decide_for_broker(other_sockets: Code | None) -> dict[str, Code]:
    """Returns the rules that let a client use its connection to the broker, and not aim it anywhere else."""
    tcp = _when(1, socket.SOCK_STREAM, _match(2, [0, socket.IPPROTO_TCP]), mask=_SOCKET_TYPE)
    tcp_options = _when(1, socket.IPPROTO_TCP, _match(2, _TCP_OPTIONS))
    return {
        "socket": _when(0, socket.AF_INET, tcp, other_sockets),
        "connect": _verdict(_ALLOW),  # it is always referred
        "sendto": _match(3, [0], mask=_FAST_OPEN),  # with that flag, sending connects
        "sendmsg": _match(2, [0], mask=_FAST_OPEN),
        "setsockopt": _when(1, socket.SOL_SOCKET, _match(2, _SOCKET_OPTIONS), tcp_options),  # others can change routes
    }


def _when(argument: int, value: int, then: Code, otherwise: Code | None = None, mask: int = _ALL_BITS) -> Code:
    """Returns code that runs `then` if an argument's low half, masked, is `value`, and else `otherwise` or refuses."""
    test = [_op(_LOAD, 16 + 8 * argument), _op(_AND, mask), _op(_JUMP_IF_EQUAL, value, 0, len(then))]
    return [*test, *then, *(otherwise or _verdict(_DENY))]


def _match(argument: int, values: list[int], mask: int = _ALL_BITS, then: int = _ALLOW, otherwise: int = _DENY) -> Code:
    """Returns code that gives `then` if an argument's low half, masked, is one of `values`, and else `otherwise`."""
    tests = [_op(_JUMP_IF_EQUAL, value, len(values) - index) for index, value in enumerate(values)]
    return [_op(_LOAD, 16 + 8 * argument), _op(_AND, mask), *tests, *_verdict(otherwise), *_verdict(then)]


def _within(argument: int, allowed: range) -> Code:
    tests = [_op(_JUMP_IF_AT_LEAST, allowed.stop, 1), _op(_JUMP_IF_AT_LEAST, allowed.start, 1)]
    return [_op(_LOAD, 16 + 8 * argument), *tests, *_verdict(_DENY), *_verdict(_ALLOW)]


def _verdict(action: int) -> Code:
    return [_op(_RETURN, action)]


def _op(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
