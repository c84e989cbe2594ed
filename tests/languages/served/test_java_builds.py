"""jdtls gets a project's libraries from its build tool, which also judges its edits."""

import subprocess

import pytest

from support.projects import write_files
from support.served import with_servers

POM = """<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId>
<version>1</version><properties>
<maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>3.8.2</version></dependency>
</dependencies><build><plugins>
<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
<plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
</plugins></build></project>
"""
FILES = {
    "pom.xml": POM,
    ".gitignore": "target\n",
    "src/main/java/shop/Cart.java": "package shop;\npublic class Cart { public int fail() { return 1; } }\n",
    "src/test/java/shop/CartTest.java": """package shop;
public class CartTest extends junit.framework.TestCase {
    public void testIt() { if (new Cart().fail() != 1) fail(); }
}
""",
}


@pytest.mark.languages
def test_a_maven_project_that_the_person_has_built(project, tmp_path):
    subprocess.run(["mvn", "-B", "-q", "test-compile"], cwd=write_files(tmp_path / "shop", FILES), check=True)
    shop = with_servers(project(tmp_path / "shop"), "java")
    # Without the library, the second `fail` would be a risk.
    renamed = shop.rename("fail", "total")
    assert renamed.get("semanticStatus") == "checked", renamed
    assert "new Cart().total() != 1) fail();" in shop.text("src/test/java/shop/CartTest.java")
    hidden = {"file_path": "src/main/java/shop/Cart.java", "old_string": "public int", "new_string": "private int"}
    assert shop.refused("edit", hidden)["places"][0]["path"] == "src/test/java/shop/CartTest.java"
