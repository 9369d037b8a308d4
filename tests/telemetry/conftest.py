import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def to_file(content, name="pass.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return to_file
