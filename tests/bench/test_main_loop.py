"""bench/main_loop.py finds the path that a thread takes, in listings that are written by hand.

A line is `[MARK] [label:] instruction`. The mark says where the instruction must be counted:
`<` before the main loop, `*` in it, and `>` after it. One with no mark must not be counted.
"""

import re

import pytest

from bench.families import Work
from bench.machine_code import INSTRUCTION_BYTES, Kernel
from bench.main_loop import main_loop

PRODUCT = Work("an element", "FFMA")
LINE = re.compile(r"\s*([<*>]?)\s*(?:(\w+):)?\s*(.*)")
# As `faultline run` inlines it. It has a loop, loads, stores and an EXIT, and none of them runs.
FAULT = """
    fault: LDG.E.64 R4, [R14]
    claim: LDG.E.64.STRONG.GPU R4, [R12]
           ATOMG.E.CAS.64.STRONG.GPU PT, R14, [R12], R4, R6
           STG.E.STRONG.SYS [R4], R11
           @P2 BRA claim
           @P1 BRA stop
           STG.E.STRONG.SYS [R4], R0
           MEMBAR.ALL.SYS
    stop:  @!P0 EXIT
           BPT.TRAP 0x1
    self:  BRA self
"""


def assemble(listing):
    marks, labels, texts = zip(
        *(LINE.fullmatch(line).groups() for line in listing.splitlines() if line.strip())
    )

    def address(word):
        return hex(labels.index(word[0]) * INSTRUCTION_BYTES) if word[0] in labels else word[0]

    instructions = tuple(re.sub(r"\w+$", address, text) for text in texts)
    return Kernel(instructions, 0, 0, (7 << 46,) * len(texts)), marks


def assert_counted_as_marked(listing, work=PRODUCT):
    kernel, marks = assemble(listing)
    loop = main_loop(kernel, work)
    found = {"<": loop.before, "*": loop.hot, ">": loop.after}
    assert {mark: sorted(path) for mark, path in found.items()} == {
        mark: [at for at, each in enumerate(marks) if each == mark] for mark in found
    }
    return loop


def test_the_most_unrolled_loop_counts_and_its_remainder_does_not():
    loop = assert_counted_as_marked("""
        <        S2R R0, SR_TID.X
        <        @P0 EXIT
        <        @!P1 BRA main
          rest:  LDG.E R1, [R2]
                 FFMA R0, R1, R1, R0
                 @P1 BRA rest
        * main:  LDG.E R1, [R2]
        *        LDG.E R3, [R4]
        *        FFMA R0, R1, R1, R0
        *        FFMA R0, R3, R3, R0
                 NOP
        *        @P1 BRA main
        >        @!P2 BRA last
                 LDG.E R1, [R2]
                 FFMA R0, R1, R1, R0
        > last:  @P3 EXIT
        >        STG.E [R6], R0
        >        EXIT
    """)
    assert (loop.units, loop.instructions, loop.outside) == (2, 2.5, 7)


RAW_LOOP = """
    * raw:     LDG.E R1, [R2]
               {}
    *          FFMA R0, R1, R1, R0
    *          @P1 BRA raw
    >          BRA done
"""
# It does more in a pass than the raw loop, and loads what that one keeps in a register.
CHECKED_LOOP = """
      checked: @P2 BRA fault
               @P3 BRA fault
               @P4 BRA fault
               LDG.E R1, [R2]
               LDG.E R3, [R4]
               LDG.E R5, [R6]
               FFMA R0, R1, R5, R0
               FFMA R0, R3, R5, R0
               @P1 BRA checked
               BRA done
"""


@pytest.mark.parametrize("remaining_test", ["NOP", "* @P5 BRA fault"])
@pytest.mark.parametrize("raw_is_first", [True, False])
def test_a_test_before_a_loop_counts_and_the_checked_copy_does_not(raw_is_first, remaining_test):
    raw = RAW_LOOP.format(remaining_test)
    loops = raw + CHECKED_LOOP if raw_is_first else CHECKED_LOOP + raw
    loop = assert_counted_as_marked(f"""
        <       ISETP.LT.U32.AND P0, PT, R2, UR4, PT
        <       ISETP.GT.U32.OR P0, PT, R3, UR5, P0
        <       @P0 BRA {"checked" if raw_is_first else "raw"}
                {loops}
        > done: STG.E [R6], R0
        >       EXIT
                {FAULT}
    """)
    assert (loop.units, loop.outside) == (1, 6)


def test_a_checked_copy_is_also_known_inside_an_outer_loop():
    assert_counted_as_marked(f"""
        < rows: ISETP.LT.U32.AND P0, PT, R2, UR4, PT
        <       @P0 BRA checked
                {RAW_LOOP.format("NOP")}
                {CHECKED_LOOP}
        > done: STG.E [R6], R0
        >       @P6 BRA rows
        >       EXIT
                {FAULT}
    """)


def test_a_remainder_with_no_test_does_not_stand_in_for_a_loop_that_has_one():
    assert_counted_as_marked(f"""
        <        @!P1 BRA main
          rest:  LDG.E R1, [R2]
                 FFMA R0, R1, R1, R0
                 @P1 BRA rest
        * main:  @P2 BRA fault
        *        LDG.E R1, [R2]
        *        LDG.E R3, [R4]
        *        FFMA R0, R1, R1, R0
        *        FFMA R0, R3, R3, R0
        *        @P1 BRA main
        >        EXIT
                 {FAULT}
    """)


def test_nor_does_a_variant_whose_loads_are_all_guarded_off():
    assert_counted_as_marked(f"""
        <        @!P0 BRA zeros
        * main:  @P2 BRA fault
        *        LDG.E R1, [R2]
        *        FFMA R0, R1, R1, R0
        *        @P1 BRA main
        >        EXIT
          zeros: FFMA R0, RZ, RZ, R0
                 @P1 BRA zeros
                 EXIT
                 {FAULT}
    """)


SIDE_BLOCK = """
      side: LDL R9, [R1]
            ISETP.LT.U32.AND P2, PT, R2, R9, PT
            @P2 BRA fault
            BRA back
"""


@pytest.mark.parametrize(
    ("branch", "in_the_loop", "after_it"),
    [("@!P0 BRA back", SIDE_BLOCK, ""), ("@P0 BRA side", "", SIDE_BLOCK)],
    ids=["in line", "after the exit"],
)
def test_a_side_block_of_tests_is_skipped(branch, in_the_loop, after_it):
    loop = assert_counted_as_marked(f"""
        <       ISETP.LT.U32.AND P0, PT, R2, UR4, PT
        * step: BAR.SYNC 0x0
        *       {branch}
                {in_the_loop}
        * back: LDG.E R1, [R2]
        *       BAR.SYNC 0x0
        *       FFMA R0, R1, R1, R0
        *       @P1 BRA step
        >       EXIT
                {after_it}
                {FAULT}
    """)
    assert loop.instructions == 6


def test_the_jump_back_from_a_side_block_closes_no_loop():
    assert_counted_as_marked(f"""
        *       @P0 BRA side
        * back: LDG.E R1, [R2]
        *       FFMA R0, R1, R1, R0
        *       @P1 EXIT
        *       STG.E [R2], R0
        *       EXIT
                {SIDE_BLOCK}
                {FAULT}
    """)


def test_a_guarded_copy_is_not_taken_for_a_side_block():
    assert_counted_as_marked("""
        * step: @!P0 BRA skip
        *       LDGSTS.E.128 [R1], [R2]
        * skip: FFMA R0, R1, R1, R0
        *       @P1 BRA step
        >       EXIT
    """)


def test_the_record_of_a_fault_is_not_work():
    loop = assert_counted_as_marked(
        f"""
        * @P0 EXIT
        * @P1 BRA fault
        * LDG.E R1, [R2]
        * STG.E [R4], R1
        * EXIT
          {FAULT}
        """,
        Work("a thread", "STG"),
    )
    assert (loop.instructions, loop.outside) == (5, 0)


def test_a_loop_may_end_only_in_a_conditional_exit():
    assert_counted_as_marked(f"""
        * main: @P1 BRA fault
        *       FFMA R0, R1, R1, R0
        *       @P0 EXIT
        *       BRA main
                {FAULT}
    """)


@pytest.mark.parametrize("call", ["CALL.REL.NOINC fault", "CALL.ABS.NOINC R2"])
def test_nothing_follows_a_call_that_never_returns(call):
    assert_counted_as_marked(f"""
        * main: @!P0 BRA good
                {call}
                LDG.E R1, [R2]
        * good: FFMA R0, R1, R1, R0
        *       @P1 BRA main
        >       EXIT
                {FAULT}
    """)


def test_a_call_that_returns_is_one_instruction():
    assert_counted_as_marked("""
        * main:   CALL.REL.NOINC divide
        *         FFMA R0, R1, R1, R0
        *         @P1 BRA main
        >         EXIT
          divide: FFMA R0, R1, R1, R0
                  @P1 BRA divide
                  RET.REL.NODEC R2 0x0
    """)


def test_a_call_with_no_return_address_is_a_jump_within_the_body():
    listing = """
        * main:   FFMA R0, R1, R1, R0
        *         @!P0 CALL.REL.NOINC out
        *         BRA main
        > out:    MOV R2, back
        >         @P1 CALL.REL.NOINC helper
        > back:   EXIT
          helper: RET.REL.NODEC R2 0x0
    """
    assert_counted_as_marked(listing)
    assert assemble(listing)[0].body.instructions[-1] == "EXIT"


def test_loads_are_in_flight_until_something_waits_for_their_scoreboard():
    lines = [
        ("LDG.E R1, [R2]", 0, []),
        ("LDG.E R3, [R4]", 1, []),
        ("FFMA R0, R1, R1, R0", 7, [0]),
        ("LDG.E R5, [R6]", 0, []),
        ("FFMA R0, R3, R5, R0", 7, [0, 1]),
        ("@P1 BRA 0x0", 7, []),
        ("EXIT", 7, []),
    ]
    words = [sets << 46 | sum(1 << n for n in waits) << 52 for _, sets, waits in lines]
    kernel = Kernel(tuple(text for text, _, _ in lines), 0, 0, tuple(words))
    assert main_loop(kernel, PRODUCT).loads_in_flight == 1.5


@pytest.mark.parametrize(
    ("listing", "reason"), [("EXIT", "runs no FFMA"), (FAULT, "but through a fault")]
)
def test_a_kernel_that_cannot_be_read_gives_no_figure(listing, reason):
    with pytest.raises(ValueError, match=reason):
        main_loop(assemble(listing)[0], PRODUCT)
