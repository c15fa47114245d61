"""The kernels that timing needs, as PTX, which the driver compiles for any card."""

# gate(flags, timeout_ns) spins until the host sets flags[0], or gives up and sets flags[1].
#
# delay(cycles) counts cycles, since the global timer can be as coarse as the events. The
# difference is unsigned, so that a move to an SM whose count is behind ends the delay.
#
# read(words, count) loads each 64-bit word. They are zeros, so it never stores, but the store
# makes the compiler keep the loads.
PTX = b"""
.version 6.0
.target sm_50
.address_size 64

.visible .entry gate(.param .u64 flags, .param .u64 timeout_ns)
{
    .reg .pred %done;
    .reg .u32 %open;
    .reg .u64 %flags, %timeout, %began, %waited;
    ld.param.u64 %flags, [flags];
    ld.param.u64 %timeout, [timeout_ns];
    mov.u64 %began, %globaltimer;
spin:
    ld.volatile.global.u32 %open, [%flags];
    setp.ne.u32 %done, %open, 0;
    @%done ret;
    mov.u64 %waited, %globaltimer;
    sub.u64 %waited, %waited, %began;
    setp.gt.u64 %done, %waited, %timeout;
    @!%done bra spin;
    st.volatile.global.u32 [%flags+4], 1;
    ret;
}

.visible .entry delay(.param .u64 cycles)
{
    .reg .pred %done;
    .reg .u64 %cycles, %began, %waited;
    ld.param.u64 %cycles, [cycles];
    mov.u64 %began, %clock64;
spin:
    mov.u64 %waited, %clock64;
    sub.u64 %waited, %waited, %began;
    setp.ge.u64 %done, %waited, %cycles;
    @!%done bra spin;
    ret;
}

.visible .entry read(.param .u64 words, .param .u64 count)
{
    .reg .pred %done;
    .reg .u32 %block, %threads, %thread;
    .reg .u64 %words, %count, %index, %place, %word;
    ld.param.u64 %words, [words];
    ld.param.u64 %count, [count];
    mov.u32 %block, %ctaid.x;
    mov.u32 %threads, %ntid.x;
    mov.u32 %thread, %tid.x;
    mad.lo.u32 %thread, %block, %threads, %thread;
    cvt.u64.u32 %index, %thread;
    setp.ge.u64 %done, %index, %count;
    @%done ret;
    mad.lo.u64 %place, %index, 8, %words;
    ld.global.u64 %word, [%place];
    setp.eq.u64 %done, %word, 0;
    @%done ret;
    st.global.u64 [%words], %word;
    ret;
}
"""
