from hypothesis import strategies as st

from deap_geaf.ge import Grammar

TERMINALS = ["x", "yz", '"|"', "'\"'", '" "', "(", "é", r"\\"]


@st.composite
def grammars(draw):
    """Random grammars: recursive, ambiguous, with empty and single alternatives. All can end."""
    names = [f"<r{i}>" for i in range(draw(st.integers(1, 4)))]
    lines = []
    for i, name in enumerate(names):
        ending = draw(st.lists(st.sampled_from(TERMINALS + names[i + 1 :]), max_size=2))
        others = draw(
            st.lists(st.lists(st.sampled_from(TERMINALS + names), max_size=3), max_size=3)
        )
        alternatives = draw(st.permutations([ending, *others]))
        lines.append(f"{name} ::= " + " | ".join("".join(a) or '""' for a in alternatives))
    return Grammar("\n".join(lines), lazy=draw(st.booleans()))
