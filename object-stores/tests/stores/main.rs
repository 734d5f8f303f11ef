//! Tables and files in a store in memory, whose requests can be counted, failed and cut off.

mod faults;
mod files;
mod reading;
mod server;
mod tables;

use hivelet_engine::Session;
use server::Server;
use tempfile::TempDir;

/// A server, and a session on a new warehouse.
struct Fixture {
    server: Server,
    session: Session,
    warehouse: TempDir,
}

impl Fixture {
    #[track_caller]
    fn new(script: &str) -> Self {
        Self::on(&Server::default(), script)
    }

    #[track_caller]
    fn on(server: &Server, script: &str) -> Self {
        let warehouse = tempfile::tempdir().unwrap();
        let session = Session::new(server.registry(), warehouse.path()).unwrap();
        let mut fixture = Self { server: server.clone(), session, warehouse };
        fixture.run(script);
        fixture
    }

    /// Another session, as another process would have it.
    fn reopen(&self) -> Session {
        Session::new(self.server.registry(), self.warehouse.path()).unwrap()
    }

    #[track_caller]
    fn run(&mut self, script: &str) -> String {
        self.session.query(script).unwrap_or_else(|error| panic!("{script}\n{error}")).to_string()
    }

    #[track_caller]
    fn fails(&mut self, script: &str, wanted: &str) {
        let message = self.session.query(script).expect_err(script).to_string();
        assert!(message.contains(wanted), "{script}\n{message}");
    }
}
