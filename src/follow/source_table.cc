#include "follow/source_table.h"

#include "base/error.h"
#include "bind/columns.h"
#include "hashing/hashing.h"

namespace zipchain {
namespace {

// Gives SQL for the oids of a table and of all its partitions.
std::string TreeOf(const ServerTable& source) {
  return Cat("(SELECT ", source.oid, "::oid UNION SELECT relid FROM pg_partition_tree(", source.oid,
             "))");
}

void RequireIdentity(Postgres& server, const ServerTable& source, const Follower& table) {
  // Each row is a relation, with one column of its replica identity, if it has one.
  const TextRows rows = server.client().Query(Cat(R"(
      SELECT c.oid::regclass, relreplident, relpersistence, attname FROM pg_class c
        LEFT JOIN pg_index ON indrelid = c.oid AND indisvalid AND indimmediate
          AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END
        LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = ANY (indkey[0:indnkeyatts - 1])
      WHERE c.oid IN )",
                                                  TreeOf(source)));
  std::map<std::string, std::vector<std::string>> identities;
  for (const auto& row : rows) {
    if (row[2] != "p")
      Refuse("the table ", Quoted(row[0]), " is not logged, so load it with apply");
    if (row[1] != "f") identities[row[0]].push_back(row[3]);
  }
  const TableDefinition& definition = table.state().definition;
  for (const auto& [name, columns] : identities) {
    const std::string advice =
        Cat("run ALTER TABLE ", EscapeControls(name), " REPLICA IDENTITY FULL");
    if (columns[0].empty())
      Refuse("the table ", Quoted(name),
             " has no replica identity, so publishing it would make the application's updates and "
             "deletions fail; give it a primary key, or ",
             advice);
    for (const std::string& key : definition.options.key) {
      const Column own = ColumnNamed(definition, key);
      if (std::ranges::none_of(columns, std::bind_front(&Column::AnswersTo, &own)))
        Refuse("the key column ", Quoted(key), " is not in the replica identity of ", Quoted(name),
               ", so the log would not say which key a row had; ", advice);
    }
  }
}

}  // namespace

void RequireFollowable(Postgres& server, const ServerTable& source, const Follower& table) {
  const std::vector<std::string> own =
      server.client()
          .Query(Cat("SELECT relkind, EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) "
                     "FROM pg_class c WHERE oid = ",
                     source.oid))
          .at(0);
  if (own[0] != "p" && (own[0] != "r" || own[1] == "t"))
    Refuse(source.shown,
           own[0] == "r" ? " has tables that inherit from it" : " is a view or a foreign table",
           ", so the log does not have its changes; load it with apply");
  // A partition that is made later takes a primary key from its table, but no other identity.
  if (own[0] == "p" && source.primary_key.empty())
    Refuse(source.shown,
           " has partitions and no primary key, so publishing it would make the "
           "application's updates of a new partition fail; give it one");
  RequireIdentity(server, source, table);
  for (const auto& row :
       server.client().Query(Cat("SELECT attname FROM pg_attribute WHERE attgenerated <> '' AND "
                                 "NOT attisdropped AND attrelid = ",
                                 source.oid))) {
    if (table.hints().is_unused(row[0])) continue;
    Refuse(source.shown, " has the generated column ", Quoted(row[0]),
           ", which the log leaves out; leave it out too, with alter ",
           table.state().definition.Find(row[0]) ? "--remove " : "--drop ", EscapeControls(row[0]));
  }
}

SourceFacts FactsOf(Postgres& server, const ServerTable& source, const Follower& table,
                    const std::string& publication) {
  // Row filters and lists of columns came with PostgreSQL 15.
  const TextRows published =
      server.client().Query(Cat(R"(
      SELECT p.xmin || ' ' || r.oid, pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot
        AND to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL
      FROM pg_publication p JOIN pg_publication_rel r ON p.oid = prpubid
      WHERE prrelid = )",
                                source.oid, " AND pubname = ", PostgresLiteral(publication)));
  if (published.empty()) Disconnected(source.shown, " has left the publication ", publication);
  if (published[0][1] != "t")
    Refuse("the publication ", publication, " leaves out some changes of ", source.shown,
           "; drop the publication, and follow with --resync");
  SourceFacts facts{published[0][0], true};
  for (const auto& row :
       server.client().Query(Cat("SELECT relfilenode, relreplident FROM pg_class WHERE oid IN ",
                                 TreeOf(source), " ORDER BY oid"))) {
    facts.layout += " " + row[0];
    facts.has_whole_images = facts.has_whole_images && row[1] == "f";
  }
  // An enum's label may be renamed too.
  for (const auto& row : server.client().Query(Cat(R"(
      SELECT attname, concat_ws(' ', attnum, atttypid, atttypmod,
        (SELECT string_agg(enumlabel, ' ' ORDER BY oid) FROM pg_enum WHERE enumtypid = atttypid))
      FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped AND attrelid = )",
                                                   source.oid, " ORDER BY attnum"))) {
    if (!table.hints().is_unused(row[0])) facts.layout += Cat("\n", row[0], " ", row[1]);
  }
  facts.layout = Hex(HashBytes(facts.layout));
  return facts;
}

}  // namespace zipchain
