/* A second program, which the training never runs. */
int main(int count, char **)
{
    return count > 3;
}
