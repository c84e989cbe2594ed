"""Asking the kernel to let programs map files that bypass its cache.

The kernel takes each hard link in the mount for a file of its own, so hard links are opened with `direct_io`, and a
shared `mmap` of such a file fails with ENODEV. From Linux 6.6 on, a flag in the answer to the kernel's first request
lifts that. libfuse 2 cannot send the flag. So the answer is written here, from inside libfuse's `init` callback, and is
otherwise the one that libfuse is about to send. The kernel turns that second one away with ENOENT, which libfuse takes
for an interrupted call. Where this answer is not accepted, libfuse's holds.
"""

import contextlib
import ctypes
import os
import struct

# The kernel numbers its requests in steps of two.
_FIRST_REQUEST = 2
_LIBFUSE_PROTOCOL = (7, 19)
# fuse_conn_info: the protocol, async_read, max_write, max_readahead, capable, want, max_background and its threshold.
_CONNECTION = struct.Struct("9I")
# fuse_out_header, then fuse_init_out up to flags2, and its unused rest.
_ANSWER = struct.Struct("=IiQ4I2H2I2HI28x")
# Of libfuse's capabilities, these are passed on, and have the kernel's numbers.
_PASSED_ON = 0x47F
_ASYNC_READ, _INIT_EXT = 1, 1 << 30
_DIRECT_IO_ALLOW_MMAP = 1 << (36 - 32)


def allow_shared_maps(device: int, connection: int) -> None:
    """`device` is the open /dev/fuse, and `connection` the address that libfuse gives its `init` callback."""
    told = _CONNECTION.unpack(ctypes.string_at(connection, _CONNECTION.size))
    _, _, reads_ahead, max_write, max_readahead, _, wanted, max_background, threshold = told
    flags = wanted & _PASSED_ON | (_ASYNC_READ if reads_ahead else 0) | _INIT_EXT
    header = (_ANSWER.size, 0, _FIRST_REQUEST)
    limits = (max_background, threshold, max_write, 0, 0, 0)
    with contextlib.suppress(OSError):
        os.write(
            device, _ANSWER.pack(*header, *_LIBFUSE_PROTOCOL, max_readahead, flags, *limits, _DIRECT_IO_ALLOW_MMAP)
        )
