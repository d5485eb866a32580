#include "table/style.h"

#include "base/error.h"

namespace zipchain {
namespace {

const std::vector<TableStyle>& Styles() {
  static const std::vector<TableStyle> styles = {
      {.name = "dbt",
       .options = {.drop = {"dbt_scd_id", "dbt_updated_at", "dbt_is_deleted"},
                   .grain = "timestamp",
                   .interval = "half-open",
                   .open_end = "null",
                   .start_column = "dbt_valid_from",
                   .end_column = "dbt_valid_to"},
       .deleted_column = "dbt_is_deleted"},
      {.name = "fivetran",
       .options = {.drop = {"_fivetran_active", "_fivetran_synced", "_fivetran_deleted"},
                   .grain = "instant",
                   .interval = "closed",
                   .open_end = "9999-12-31 23:59:59.999",
                   .start_column = "_fivetran_start",
                   .end_column = "_fivetran_end"},
       .open_column = "_fivetran_active",
       .end_short_by = kSecond / 1000},
  };
  return styles;
}

}  // namespace

const TableStyle* TableStyle::Named(const std::string& name) {
  return name.empty() ? nullptr : &Styles()[RequireChoice(Names(), name, "--style")];
}

std::vector<std::string> TableStyle::Names() {
  std::vector<std::string> names;
  for (const TableStyle& style : Styles()) names.push_back(style.name);
  return names;
}

TableOptions WithStyle(TableOptions options) {
  const TableStyle* style = TableStyle::Named(options.style);
  if (style == nullptr) return options;
  using O = TableOptions;
  for (const auto word :
       {&O::grain, &O::interval, &O::open_end, &O::start_column, &O::end_column}) {
    if ((options.*word).empty()) options.*word = style->options.*word;
  }
  for (const std::string& name : style->options.drop) {
    if (!FindName(options.drop, name)) options.drop.push_back(name);
  }
  return options;
}

}  // namespace zipchain
