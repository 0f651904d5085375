import re

from hypothesis import given, settings
from hypothesis import strategies as st

from glowhdr_api.names import result_name, upload_name
from glowhdr_api.sending import attachment


@settings(derandomize=True, deadline=None)
@given(
    st.text(st.characters(exclude_categories=[]) | st.sampled_from('./\\"\r\n\0 '), max_size=300)
)
def test_any_name_gives_one_visible_file_and_one_header_line(given_name):
    name = result_name(upload_name(given_name), 7, "preview", repeat=999)
    assert re.fullmatch(r'[^./\\ ][^/\\:"\x00-\x1f]*\.7\.preview\.jpg', name)
    assert len(name.encode()) <= 255
    header = attachment(name)["Content-Disposition"]
    assert re.fullmatch(
        r"""attachment; filename="[ -!#-~]+"(; filename\*=UTF-8''[\w%.~-]+)?""", header
    )
