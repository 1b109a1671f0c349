"""Certificates and key stores, made with the tools that people make them with."""

import subprocess
from pathlib import Path

STORE_PASSWORD = "st0re-secret"
KEY_PASSWORD = "k3y-secret"


def make_stores(folder: Path) -> None:
    """A root signs an intermediate, which signs `server` (for localhost) and `client`.

    `stranger` signs itself. NAME.pem holds a key and its chain, without the root.
    """

    def run(command: str) -> None:
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    def issue(name: str, issuer: str | None, extension: str) -> None:
        signer = f"-CA {issuer}.crt -CAkey {issuer}.key" if issuer else ""
        run(
            "openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
            f"-noenc -days 2 -subj /CN={name} -keyout {name}.key -out {name}.crt {signer} "
            f"-addext {extension}"
        )

    def join(target: str, *parts: str) -> None:
        (folder / target).write_text("".join((folder / part).read_text() for part in parts))

    issue("root", None, "basicConstraints=critical,CA:TRUE")
    issue("middle", "root", "basicConstraints=critical,CA:TRUE")
    issue("stranger", None, "subjectAltName=DNS:localhost")
    join("stranger.pem", "stranger.key", "stranger.crt")
    for name in ("server", "client"):
        issue(name, "middle", "subjectAltName=DNS:localhost")
        join(f"{name}.pem", f"{name}.key", f"{name}.crt", "middle.crt")
        export = f"openssl pkcs12 -export -in {name}.pem -name {name}"
        run(f"{export} -passout pass:{STORE_PASSWORD} -out {name}.p12")
        run(f"{export} -passout pass:{STORE_PASSWORD} -legacy -out {name}-legacy.p12")
        run(f"openssl pkcs8 -topk8 -in {name}.key -passout pass:{KEY_PASSWORD} -out {name}.pk8")
        join(f"{name}-encrypted.pem", "middle.crt", f"{name}.crt", f"{name}.pk8")

    keytool = "keytool -J-XX:TieredStopAtLevel=1 -noprompt"
    for name in ("client", "server"):
        run(
            f"{keytool} -importkeystore -srckeystore {name}.p12 -srcstorepass {STORE_PASSWORD} "
            f"-srcalias {name} -destkeystore both.jks -deststoretype JKS "
            f"-deststorepass {STORE_PASSWORD} -destkeypass {KEY_PASSWORD}"
        )
    for kind, file in (("JKS", "trust.jks"), ("PKCS12", "trust.p12")):
        run(
            f"{keytool} -importcert -file root.crt -storetype {kind} -keystore {file} "
            f"-storepass {STORE_PASSWORD}"
        )


def store_settings(kind: str, file: Path, prefix: str = "") -> dict[str, str]:
    """Java's settings for a "keystore" or a "truststore"."""
    types = {".jks": "JKS", ".p12": "PKCS12"}
    settings = {f"{kind}.location": str(file), f"{kind}.type": types.get(file.suffix, "PEM")}
    if file.suffix in types:
        settings[f"{kind}.password"] = STORE_PASSWORD
    if kind == "keystore" and (file.suffix == ".jks" or "encrypted" in file.name):
        settings["key.password"] = KEY_PASSWORD
    return {f"{prefix}ssl.{name}": value for name, value in settings.items()}
