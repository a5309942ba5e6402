"""A Kubernetes control plane on loopback, with no nodes."""

import json
import secrets
import subprocess
from typing import Any

from fleet_support import (
    CHART_DIRECTORY,
    FleetTest,
    find_free_port,
    run_program,
    wait_until,
)


class Cluster:
    """Its default namespace enforces the `restricted` Pod Security Standard."""

    def __init__(self, test: FleetTest) -> None:
        self._directory = test.directory
        self._config = self._directory / "kubeconfig"
        self._start_api_server(test)
        wait_until(
            lambda: subprocess.run(
                [
                    "kubectl",
                    f"--kubeconfig={self._config}",
                    "get",
                    "namespace",
                    "default",
                ],
                capture_output=True,
            ).returncode
            == 0
        )
        self.run_kubectl(
            "label",
            "namespace",
            "default",
            "pod-security.kubernetes.io/enforce=restricted",
        )
        test.start_program(
            "kube-controller-manager",
            f"--kubeconfig={self._config}",
            "--secure-port=0",
            "--leader-elect=false",
            "--controllers=statefulset,serviceaccount",
        )

    def _start_api_server(self, test: FleetTest) -> None:
        etcd_url, peer_url = (f"http://127.0.0.1:{find_free_port()}" for _ in range(2))
        test.start_program(
            "etcd",
            f"--data-dir={self._directory}/etcd",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
            f"--listen-peer-urls={peer_url}",
        )
        key = self._directory / "service-account.key"
        run_program("openssl", "genrsa", "-out", key)
        token = secrets.token_hex()
        (self._directory / "tokens.csv").write_text(
            f"{token},admin,admin,system:masters\n"
        )
        port = find_free_port()
        test.start_program(
            "kube-apiserver",
            f"--etcd-servers={etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            f"--cert-dir={self._directory}/certificates",
            f"--token-auth-file={self._directory}/tokens.csv",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=test",
            "--service-cluster-ip-range=10.0.0.0/24",
        )
        cluster = {
            "server": f"https://127.0.0.1:{port}",
            "certificate-authority": f"{self._directory}/certificates/apiserver.crt",
        }
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [
                {"name": "test", "context": {"cluster": "test", "user": "admin"}}
            ],
            "current-context": "test",
        }
        self._config.touch(mode=0o600)
        self._config.write_text(json.dumps(config))

    def run_kubectl(self, *arguments: str) -> str:
        return run_program(
            "kubectl",
            f"--kubeconfig={self._config}",
            f"--cache-dir={self._directory}/cache",
            *arguments,
        )

    def list_objects(self, kind: str) -> dict[str, Any]:
        items = json.loads(self.run_kubectl("get", kind, "--output=json"))["items"]
        return {item["metadata"]["name"]: item for item in items}

    def install_chart(self, values: dict[str, Any]) -> None:
        """Installs or upgrades the release `fleet`."""
        run_program(
            "helm",
            f"--kubeconfig={self._config}",
            "upgrade",
            "--install",
            "fleet",
            CHART_DIRECTORY,
            "--values=-",
            stdin=json.dumps(values),
        )

    def wait_for_pod(self, name: str) -> Any:
        """Returns its specification, once it has been admitted."""
        wait_until(lambda: name in self.list_objects("pods"))
        return self.list_objects("pods")[name]["spec"]
